package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.util.List;

/** Returns each row unchanged. It is used for a job that calls nothing, and for a completely empty input. */
record PassThroughProgram(List<Field> fields) implements RowProgram {
    @Override
    public OutputFields outputFields() {
        return this::fields;
    }

    @Override
    public RoutineHints hints() {
        return RoutineHints.NONE.withCallpipeHint(RoutineHint.READS_ONLY, "it calls nothing");
    }

    @Override
    public BatchSupport batching() {
        return BatchSupport.POSSIBLE;
    }

    @Override
    public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener) {
        long tolerated = limits.maxFailures();
        for (int i = 0; i < batch.size() && tolerated >= 0; i++) {
            Failure fault = batch.get(i).fault();
            if (fault == null) {
                rowOutcomeListener.output(batch.get(i).values());
                rowOutcomeListener.done(false, 0);
            } else {
                rowOutcomeListener.failed(fault);
                tolerated = limits.stopsAt(fault) ? -1 : tolerated - 1;
            }
        }
    }
}
