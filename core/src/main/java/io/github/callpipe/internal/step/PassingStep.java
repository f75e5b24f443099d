package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.value.Field;
import java.util.List;

/** Gives each row back as it is: for a job that calls nothing, and for an input that is wholly empty. */
record PassingStep(List<Field> fields) implements Step {
    @Override
    public Shape shape() {
        return this::fields;
    }

    @Override
    public Signs signs() {
        return Signs.NONE.with(Sign.READS_ONLY, "it calls nothing");
    }

    @Override
    public Batching batching() {
        return Batching.POSSIBLE;
    }

    @Override
    public void run(List<Input> batch, Allowance allowance, Outcomes outcomes) {
        long tolerated = allowance.failures();
        for (int i = 0; i < batch.size() && tolerated >= 0; i++) {
            Failure fault = batch.get(i).fault();
            if (fault == null) {
                outcomes.output(batch.get(i).values());
                outcomes.done(false, 0);
            } else {
                outcomes.failed(fault);
                tolerated--;
            }
        }
    }
}
