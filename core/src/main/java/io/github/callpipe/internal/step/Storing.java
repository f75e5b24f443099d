package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.spool.Spool;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** A step whose output goes into a table as part of each row's work. A row that the table refuses fails like any other. */
final class Storing extends Around {
    private final TableWriter table;
    private final Transactions rules;
    private final Signs ofTable;

    Storing(Step step, TableWriter table, Transactions rules) throws SQLException {
        super(step);
        this.table = table;
        this.rules = rules;
        Signs found = table.signs();
        this.ofTable = found.has(Sign.WRITES_FOR_GOOD) ? found : Signs.NONE;
        if (step.shape().isSettled()) {
            table.match(step.shape().fields());
        }
    }

    @Override
    public Signs signs() {
        return step.signs().and(ofTable);
    }

    @Override
    public Signs signs(Input row) throws SQLException {
        return step.signs(row).and(ofTable);
    }

    @Override
    public void run(List<Input> batch, Allowance allowance, Outcomes outcomes) throws SQLException {
        try (Spool rows = new Spool();
                Spool numbers = new Spool()) {
            step.run(batch, allowance, passing(batch, outcomes, row -> {
                rows.add(row.values());
                numbers.add(new Object[] {row.number()});
                return row.values();
            }));
            if (rows.size() > 0) {
                store(rows, numbers.iterator());
            }
        }
    }

    private void store(Spool rows, Iterator<@Nullable Object[]> numbers) {
        table.match(shape().fields());
        try {
            table.insert(
                    () -> StreamSupport.stream(rows.spliterator(), false)
                            .map(shape()::complete)
                            .iterator(),
                    () -> (Long) requireNonNull(numbers.next()[0]));
        } catch (SQLException e) {
            throw new Failed(rules.failure(e), Failed.Progress.SOME);
        }
    }
}
