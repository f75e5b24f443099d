package io.github.callpipe.internal.plan;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.plan.step.TableWriter;
import io.github.callpipe.internal.spool.Spool;
import java.sql.SQLException;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;

/**
 * The table that receives a job's output as part of each row's work. A row that the table refuses fails like any other
 * row.
 */
record OutputTable(TableWriter writer, RoutineHints hints, OutputFields outputFields, TransactionSupport transactions) {
    static OutputTable plan(String name, OutputFields shape, PlanContext context) throws SQLException {
        TableWriter writer = new TableWriter(name, context);
        if (shape.isSettled()) {
            writer.matchColumns(shape.fields());
        }
        RoutineHints found = writer.hints();
        return new OutputTable(
                writer,
                found.has(RoutineHint.WRITES_WITHOUT_ROLLBACK) ? found : RoutineHints.NONE,
                shape,
                context.dialect().transactions());
    }

    /**
     * Inserts the rows.
     *
     * @param numbers supplies the input row number of each row, in order
     */
    void store(Spool rows, LongSupplier numbers) {
        writer.matchColumns(outputFields.fields());
        try {
            writer.insert(
                    () -> StreamSupport.stream(rows.spliterator(), false)
                            .map(outputFields::padToCurrentFields)
                            .iterator(),
                    numbers);
        } catch (SQLException e) {
            throw new StepFailure(transactions.toFailure(e), StepFailure.WorkDone.SOME);
        }
    }

    /**
     * Wraps a program so that each batch is stored with one insert. This suits a program that runs nothing in the
     * database, and so cannot observe when its rows are stored.
     */
    RowProgram insertingOutputOf(RowProgram inner) {
        return new ProgramWrapper(inner) {
            @Override
            public RoutineHints hints() {
                return delegate.hints().merge(hints);
            }

            @Override
            public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener)
                    throws SQLException {
                try (Spool rows = new Spool()) {
                    LongStream.Builder numbers = LongStream.builder();
                    delegate.run(batch, limits, mappingOutputRows(batch, rowOutcomeListener, row -> {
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
