package io.github.callpipe.internal.plan.loop;

import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Callpipe's share of one action in a server loop: the values to compute before a row is sent, and the checks to run
 * afterwards.
 */
final class LoopAction {
    /**
     * A value that Callpipe computes and sends.
     *
     * @param index the position among the slots of the whole program
     */
    record ComputedSlot(int index, Function<WorkRow, @Nullable Object> compute) {}

    final int number;
    final StepInputs inputs;
    final List<ComputedSlot> slots = new ArrayList<>();

    /**
     * There is one check for each value that the server passed to this action. It tests whether Callpipe would have
     * sent the same value.
     */
    final List<BiPredicate<WorkRow, RowTrace>> serverCastChecks = new ArrayList<>();

    final List<LoopProgram.LoopNode> echoes = new ArrayList<>();

    LoopAction(int number, StepInputs stepInputs) {
        this.number = number;
        this.inputs = stepInputs;
    }
}
