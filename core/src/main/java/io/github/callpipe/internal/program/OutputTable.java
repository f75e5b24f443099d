package io.github.callpipe.internal.program;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.internal.step.TableWriter;
import java.sql.SQLException;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;

/**
 * The table that receives a job's output as part of each row's work. A row that the table refuses fails like any other
 * row.
 */
record OutputTable(TableWriter writer, Hints hints, OutputFields shape, Transactions rules) {
    static OutputTable plan(String name, OutputFields shape, PlanContext context) throws SQLException {
        TableWriter writer = new TableWriter(name, context);
        if (shape.isSettled()) {
            writer.match(shape.fields());
        }
        Hints found = writer.hints();
        return new OutputTable(
                writer,
                found.has(Hint.WRITES_FOR_GOOD) ? found : Hints.NONE,
                shape,
                context.dialect().transactions());
    }

    /**
     * Inserts the rows.
     *
     * @param numbers supplies the input row number of each row, in order
     */
    void store(Spool rows, LongSupplier numbers) {
        writer.match(shape.fields());
        try {
            writer.insert(
                    () -> StreamSupport.stream(rows.spliterator(), false)
                            .map(shape::complete)
                            .iterator(),
                    numbers);
        } catch (SQLException e) {
            throw new StepFailure(rules.failure(e), StepFailure.Progress.SOME);
        }
    }

    /**
     * Wraps a program so that each batch is stored with one insert. This suits a program that runs nothing in the
     * database, and so cannot observe when its rows are stored.
     */
    RowProgram after(RowProgram inner) {
        return new ProgramWrapper(inner) {
            @Override
            public Hints hints() {
                return step.hints().and(hints);
            }

            @Override
            public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
                try (Spool rows = new Spool()) {
                    LongStream.Builder numbers = LongStream.builder();
                    step.run(batch, limits, passing(batch, outcomes, row -> {
                        rows.add(row.values());
                        numbers.add(row.number());
                        return row.values();
                    }));
                    store(rows, numbers.build().iterator()::nextLong);
                }
            }
        };
    }
}
