package io.github.callpipe.internal.program;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.step.RowProgram;
import java.sql.SQLException;
import java.util.List;

/**
 * Wraps a step with a {@code fields} step before or after it. The two become one program, so that the step's calls are
 * still batched.
 */
final class Reshaped {
    private Reshaped() {}

    /** A value that cannot be converted first fails the batch, and then fails only its own row. */
    static RowProgram after(RowProgram inner, Reshape reshape) {
        return new ProgramWrapper(inner) {
            @Override
            public OutputFields shape() {
                return reshape::fields;
            }

            @Override
            public Hints hints() {
                return reshape.withChecks(step.hints());
            }

            @Override
            public Hints hints(Input row) throws SQLException {
                return reshape.withChecks(step.hints(row));
            }

            @Override
            public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
                step.run(batch, limits, passing(batch, outcomes, reshape::of));
            }
        };
    }

    static RowProgram before(Reshape reshape, RowProgram inner) {
        return new ProgramWrapper(inner) {
            private Input line(Input row) {
                return new Input(row.number(), reshape.of(row));
            }

            private Input reshaped(Input row) {
                if (row.fault() != null) {
                    return row;
                }
                try {
                    return row.ready() instanceof Input ahead
                            ? ahead
                            : row.group() == null
                                    ? line(row)
                                    : Input.ofGroup(
                                            row.lines().stream().map(this::line).toList(), null);
                } catch (BadValue e) {
                    return row.failing(Failure.of(e));
                }
            }

            @Override
            public Input ready(Input row) {
                Input made = reshaped(row);
                return row.readied(made.fault() == null ? step.ready(made) : made);
            }

            @Override
            public Hints hints(Input row) throws SQLException {
                return step.hints(reshaped(row));
            }

            @Override
            public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
                step.run(batch.stream().map(this::reshaped).toList(), limits, outcomes);
            }
        };
    }
}
