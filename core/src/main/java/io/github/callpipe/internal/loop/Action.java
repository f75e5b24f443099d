package io.github.callpipe.internal.loop;

import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.row.Input;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What Callpipe does for one action of a loop: it makes values before the row is sent, and checks others afterwards. */
final class Action {
    /** @param index among the slots of the whole program */
    record Slot(int index, Function<Input, @Nullable Object> make) {}

    final int number;
    final Inputs inputs;
    final List<Slot> slots = new ArrayList<>();

    /** For each value that the server handed to it: whether Callpipe would have sent the same. */
    final List<BiPredicate<Input, Trace>> handovers = new ArrayList<>();

    final List<LoopProgram.Node> echoes = new ArrayList<>();

    Action(int number, Inputs inputs) {
        this.number = number;
        this.inputs = inputs;
    }
}
