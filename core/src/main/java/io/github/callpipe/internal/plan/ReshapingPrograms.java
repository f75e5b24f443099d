package io.github.callpipe.internal.plan;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.SQLException;
import java.util.List;

/**
 * Wraps a step with a {@code fields} step before or after it. The two become one program, so that the step's calls are
 * still batched.
 */
final class ReshapingPrograms {
    private ReshapingPrograms() {}

    /** A value that cannot be converted first fails the batch, and then fails only its own row. */
    static RowProgram after(RowProgram inner, RowReshaper rowReshaper) {
        return new ProgramWrapper(inner) {
            @Override
            public OutputFields outputFields() {
                return rowReshaper::fields;
            }

            @Override
            public RoutineHints hints() {
                return rowReshaper.withConversionHint(delegate.hints());
            }

            @Override
            public RoutineHints hints(WorkRow row) throws SQLException {
                return rowReshaper.withConversionHint(delegate.hints(row));
            }

            @Override
            public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener)
                    throws SQLException {
                delegate.run(batch, limits, mappingOutputRows(batch, rowOutcomeListener, rowReshaper::apply));
            }
        };
    }

    static RowProgram before(RowReshaper rowReshaper, RowProgram inner) {
        return new ProgramWrapper(inner) {
            private WorkRow line(WorkRow row) {
                return new WorkRow(row.number(), rowReshaper.apply(row));
            }

            private WorkRow reshaped(WorkRow row) {
                if (row.fault() != null) {
                    return row;
                }
                try {
                    return row.prepared() instanceof WorkRow ahead
                            ? ahead
                            : row.group() == null
                                    ? line(row)
                                    : WorkRow.ofGroup(
                                            row.memberRows().stream()
                                                    .map(this::line)
                                                    .toList(),
                                            null);
                } catch (BadValueException e) {
                    return row.withFault(Failure.of(e));
                }
            }

            @Override
            public WorkRow prepareRow(WorkRow row) {
                WorkRow made = reshaped(row);
                return row.withPrepared(made.fault() == null ? delegate.prepareRow(made) : made);
            }

            @Override
            public RoutineHints hints(WorkRow row) throws SQLException {
                return delegate.hints(reshaped(row));
            }

            @Override
            public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener)
                    throws SQLException {
                delegate.run(batch.stream().map(this::reshaped).toList(), limits, rowOutcomeListener);
            }
        };
    }
}
