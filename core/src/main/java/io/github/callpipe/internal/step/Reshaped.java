package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.value.BadValue;
import java.sql.SQLException;
import java.util.List;

/** A step with a {@code fields} step before or after it. They are one step, so that its calls are still batched. */
final class Reshaped {
    private Reshaped() {}

    /** A value that cannot be converted fails the batch, and then its own row. */
    static Step after(Step inner, Reshape reshape) {
        return new Around(inner) {
            @Override
            public Shape shape() {
                return reshape::fields;
            }

            @Override
            public void run(List<Input> batch, Allowance allowance, Outcomes outcomes) throws SQLException {
                step.run(batch, allowance, passing(batch, outcomes, reshape::of));
            }
        };
    }

    static Step before(Reshape reshape, Step inner) {
        return new Around(inner) {
            private Input reshaped(Input row) {
                if (row.fault() != null) {
                    return row;
                }
                try {
                    return row.ready() instanceof Input ahead ? ahead : new Input(row.number(), reshape.of(row));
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
            public Signs signs(Input row) throws SQLException {
                return step.signs(reshaped(row));
            }

            @Override
            public void run(List<Input> batch, Allowance allowance, Outcomes outcomes) throws SQLException {
                step.run(batch.stream().map(this::reshaped).toList(), allowance, outcomes);
            }
        };
    }
}
