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

/** The table that takes a job's output as part of each row's work. A row that it refuses fails like any other. */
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

    /** @param numbers gives each row's place in the input, in turn */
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

    /** For a program that runs nothing in the database, and so cannot tell when its rows are stored: a batch is one insert. */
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
