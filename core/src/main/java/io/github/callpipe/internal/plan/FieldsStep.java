package io.github.callpipe.internal.plan;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.RowTrace;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.ChainableStep;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@code fields} step within a chain of steps. It needs no work from the server. */
record FieldsStep(RowReshaper reshape) implements ChainableStep {
    @Override
    public OutputFields outputFields() {
        return reshape::fields;
    }

    @Override
    public RoutineHints hints() {
        return reshape.withConversionHint(
                RoutineHints.NONE.withCallpipeHint(RoutineHint.READS_ONLY, "it calls nothing"));
    }

    @Override
    public BatchSupport batching() {
        return BatchSupport.POSSIBLE;
    }

    @Override
    public List<FieldOrigin> origins() {
        return reshape.origins();
    }

    @Override
    public @Nullable Object[] outputWhenSkipped(WorkRow row) {
        // Only a fields step that changes nothing may have a condition.
        return row.values();
    }

    @Override
    public List<LoopNode> toLoopNodes(LoopBuilder loop) {
        return List.of();
    }

    @Override
    public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener) {
        rowOutcomeListener.output(reshape.apply(batch.get(0)));
    }

    @Override
    public void replay(WorkRow row, RowTrace rowTrace, RowOutcomeListener rowOutcomeListener) {
        rowOutcomeListener.output(reshape.apply(row));
    }
}
