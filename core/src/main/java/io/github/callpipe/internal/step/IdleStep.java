package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.routine.Signs;
import java.util.List;

/** Stands in where the input is wholly empty, so that there are no fields to match and no rows to run. */
final class IdleStep implements Step {

    @Override
    public Shape shape() {
        return List::of;
    }

    @Override
    public Signs signs() {
        return Signs.NONE;
    }

    @Override
    public Batching batching() {
        return Batching.POINTLESS;
    }

    @Override
    public void run(List<Input> batch, Allowance allowance, Outcomes outcomes) {
        throw new IllegalStateException("a blank input gave a row");
    }
}
