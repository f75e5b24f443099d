package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.routine.Signs;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A step that does something more around another, and is otherwise like it. */
abstract class Around implements Step {
    final Step step;

    Around(Step step) {
        this.step = step;
    }

    @Override
    public Shape shape() {
        return step.shape();
    }

    @Override
    public Signs signs() {
        return step.signs();
    }

    @Override
    public boolean variesByRow() {
        return step.variesByRow();
    }

    @Override
    public Signs signs(Input row) throws SQLException {
        return step.signs(row);
    }

    @Override
    public Batching batching() {
        return step.batching();
    }

    @Override
    public Input ready(Input row) {
        return step.ready(row);
    }

    /** The outcomes of a batch, with each output row passed through a function first, under its input row's number. */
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
            public void counted(Counts counts) {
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
