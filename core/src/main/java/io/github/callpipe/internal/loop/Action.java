package io.github.callpipe.internal.loop;

import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.row.Input;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Callpipe's share of one action in a server loop: the values to compute before a row is sent, and the checks to run
 * afterwards.
 */
final class Action {
    /**
     * A value that Callpipe computes and sends.
     *
     * @param index the position among the slots of the whole program
     */
    record Slot(int index, Function<Input, @Nullable Object> make) {}

    final int number;
    final Inputs inputs;
    final List<Slot> slots = new ArrayList<>();

    /**
     * There is one check for each value that the server passed to this action. It tests whether Callpipe would have
     * sent the same value.
     */
    final List<BiPredicate<Input, Trace>> handovers = new ArrayList<>();

    final List<LoopProgram.Node> echoes = new ArrayList<>();

    Action(int number, Inputs inputs) {
        this.number = number;
        this.inputs = inputs;
    }
}
