package io.github.callpipe.internal.program;

import io.github.callpipe.catalog.Routine;

import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.row.ScriptCounts;
import io.github.callpipe.internal.step.RowProgram;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The base class for a program that adds behaviour around another program, and delegates everything else to it. */
public abstract class ProgramWrapper implements RowProgram {
    protected final RowProgram step;

    protected ProgramWrapper(RowProgram step) {
        this.step = step;
    }

@Override
public List<Routine> routines() {
    return step.routines();
}

    @Override
    public OutputFields shape() {
        return step.shape();
    }

    @Override
    public Hints hints() {
        return step.hints();
    }

    @Override
    public boolean variesByRow() {
        return step.variesByRow();
    }

    @Override
    public Hints hints(Input row) throws SQLException {
        return step.hints(row);
    }

    @Override
    public boolean hasParts() {
        return step.hasParts();
    }

    @Override
    public Batching batching() {
        return step.batching();
    }

    @Override
    public Input ready(Input row) {
        return step.ready(row);
    }

    /**
     * Wraps a batch's outcomes so that each output row first passes through a function. The function sees the row with
     * its input row's number.
     */
    static Outcomes passing(List<Input> batch, Outcomes outcomes, Function<Input, @Nullable Object[]> each) {
        return new Outcomes() {
            private int current;

            @Override
            public void output(@Nullable Object[] row) {
                outcomes.output(each.apply(new Input(batch.get(current).number(), row)));
            }

            @Override
            public void done(boolean gaveResult, long updateCount) {
                current++;
                outcomes.done(gaveResult, updateCount);
            }

            @Override
            public void counted(ScriptCounts counts) {
                outcomes.counted(counts);
            }

            @Override
            public void failed(Failure failure) {
                current++;
                outcomes.failed(failure);
            }

            @Override
            public void notice(long row, String text) {
                outcomes.notice(row, text);
            }

            @Override
            public void note(String text) {
                outcomes.note(text);
            }
        };
    }
}
