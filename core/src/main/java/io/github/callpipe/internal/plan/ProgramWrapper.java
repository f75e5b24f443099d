package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.ScriptCounts;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The base class for a program that adds behaviour around another program, and delegates everything else to it. */
public abstract class ProgramWrapper implements RowProgram {
    protected final RowProgram delegate;

    protected ProgramWrapper(RowProgram delegate) {
        this.delegate = delegate;
    }

    @Override
    public List<Routine> routines() {
        return delegate.routines();
    }

    @Override
    public OutputFields outputFields() {
        return delegate.outputFields();
    }

    @Override
    public RoutineHints hints() {
        return delegate.hints();
    }

    @Override
    public boolean variesByRow() {
        return delegate.variesByRow();
    }

    @Override
    public RoutineHints hints(WorkRow row) throws SQLException {
        return delegate.hints(row);
    }

    @Override
    public boolean hasMultipleStatements() {
        return delegate.hasMultipleStatements();
    }

    @Override
    public BatchSupport batching() {
        return delegate.batching();
    }

    @Override
    public WorkRow prepareRow(WorkRow row) {
        return delegate.prepareRow(row);
    }

    /**
     * Wraps a batch's outcomes so that each output row first passes through a function. The function sees the row with
     * its input row's number.
     */
    static RowOutcomeListener mappingOutputRows(
            List<WorkRow> batch, RowOutcomeListener rowOutcomeListener, Function<WorkRow, @Nullable Object[]> each) {
        return new RowOutcomeListener() {
            private int current;

            @Override
            public void output(@Nullable Object[] row) {
                rowOutcomeListener.output(
                        each.apply(new WorkRow(batch.get(current).number(), row)));
            }

            @Override
            public void done(boolean gaveResult, long updateCount) {
                current++;
                rowOutcomeListener.done(gaveResult, updateCount);
            }

            @Override
            public void skippedStep() {
                rowOutcomeListener.skippedStep();
            }

            @Override
            public void counted(ScriptCounts counts) {
                rowOutcomeListener.counted(counts);
            }

            @Override
            public void failed(Failure failure) {
                current++;
                rowOutcomeListener.failed(failure);
            }

            @Override
            public void notice(long row, String text) {
                rowOutcomeListener.notice(row, text);
            }

            @Override
            public void note(String text) {
                rowOutcomeListener.note(text);
            }
        };
    }
}
