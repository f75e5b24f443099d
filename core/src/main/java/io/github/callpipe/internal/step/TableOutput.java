package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.shared.Spool;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** A step whose output goes into a table as part of each row's work. A row that the table refuses fails like any other. */
final class TableOutput extends ProgramWrapper {
    private final TableWriter table;
    private final Transactions rules;
    private final Hints ofTable;

    TableOutput(RowProgram step, TableWriter table, Transactions rules) throws SQLException {
        super(step);
        this.table = table;
        this.rules = rules;
        Hints found = table.hints();
        this.ofTable = found.has(Hint.WRITES_FOR_GOOD) ? found : Hints.NONE;
        if (step.shape().isSettled()) {
            table.match(step.shape().fields());
        }
    }

    @Override
    public Hints hints() {
        return step.hints().and(ofTable);
    }

    @Override
    public Hints hints(Input row) throws SQLException {
        return step.hints(row).and(ofTable);
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
        try (Spool rows = new Spool();
                Spool numbers = new Spool()) {
            step.run(batch, limits, passing(batch, outcomes, row -> {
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
            throw new StepFailure(rules.failure(e), StepFailure.Progress.SOME);
        }
    }
}
