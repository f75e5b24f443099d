package io.github.callpipe.internal.program;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.step.RowProgram;
import java.util.List;

/** Returns each row unchanged. It is used for a job that calls nothing, and for a completely empty input. */
record PassingStep(List<Field> fields) implements RowProgram {
    @Override
    public OutputFields shape() {
        return this::fields;
    }

    @Override
    public Hints hints() {
        return Hints.NONE.also(Hint.READS_ONLY, "it calls nothing");
    }

    @Override
    public Batching batching() {
        return Batching.POSSIBLE;
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) {
        long tolerated = limits.failures();
        for (int i = 0; i < batch.size() && tolerated >= 0; i++) {
            Failure fault = batch.get(i).fault();
            if (fault == null) {
                outcomes.output(batch.get(i).values());
                outcomes.done(false, 0);
            } else {
                outcomes.failed(fault);
                tolerated = limits.stopsAt(fault) ? -1 : tolerated - 1;
            }
        }
    }
}
