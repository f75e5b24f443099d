package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Catalog;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.routine.Signs;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;

/** Stands in where the input is wholly empty, so that there are no fields to match and no rows to run. */
public final class IdleStep implements Step {
    private IdleStep() {}

    /** Still refuses a routine that does not exist. */
    public static Step plan(CallSpec spec, Catalog catalog, Consumer<String> notes) throws SQLException {
        if (spec.params() == null) {
            new Finder(catalog).routines(spec.routine(), spec.kind());
        }
        notes.accept("The input is empty.");
        return new IdleStep();
    }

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
