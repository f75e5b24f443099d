package io.github.callpipe.internal.spark;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Inlet;
import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.run.Check;
import io.github.callpipe.internal.run.Halt;
import io.github.callpipe.internal.run.Ledger;
import io.github.callpipe.internal.run.Observer;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.run.Run;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.run.Stop;
import io.github.callpipe.internal.spool.Packing;
import io.github.callpipe.internal.step.Shape;
import io.github.callpipe.internal.value.Field;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Takes a partition through the run loop, a part at a time. */
final class Chunks {
    private static final int MOST_ROWS = 5000;
    private static final long MOST_BYTES = 8 << 20;

    private Chunks() {}

    /** @param width how many values each row gets, with room for the caller's own after the columns */
    static List<Map.Entry<Row, @Nullable Object[]>> next(Iterator<Row> rows, int width) {
        List<Map.Entry<Row, @Nullable Object[]>> chunk = new ArrayList<>();
        for (long bytes = 0; chunk.size() < MOST_ROWS && bytes < MOST_BYTES && rows.hasNext(); ) {
            Row row = rows.next();
            chunk.add(Map.entry(row, SparkValues.values(row, width)));
            bytes += Packing.weigh(chunk.get(chunk.size() - 1).getValue());
        }
        return chunk;
    }

    /** A task that Spark has killed stops after its batch. */
    static Report run(
            Job job,
            Session session,
            List<Field> fields,
            List<@Nullable Object[]> rows,
            @Nullable Sink output,
            @Nullable Ledger ledger) {
        Stop stop = new Stop();
        TaskContext task = TaskContext.get();
        Observer observer = new Observer() {
            @Override
            public void progress(long done, double share) {
                if (task.isInterrupted() && !stop.isRequested()) {
                    stop.request();
                }
            }
        };
        return Run.execute(
                job,
                session,
                new Ends(new Inlet.Rows(Source.of(fields, rows.iterator(), rows.size())), output, null, null),
                observer,
                stop,
                ledger);
    }

    /** @param row names the failing row, given its index in the chunk */
    static IllegalStateException failure(Halt halt, IntFunction<String> row) {
        String place = "Callpipe failed in partition " + TaskContext.getPartitionId();
        return new IllegalStateException(
                halt.row() > 0 && halt.failure() != null
                        ? place + ", at " + row.apply((int) halt.row() - 1) + ": "
                                + halt.failure().describe()
                        : place + ": " + halt.getMessage());
    }

    /** The job's output, as planned on the driver. Refuses what the tasks would all refuse. */
    static Shape plan(TaskOptions options, Job job, List<Field> fields) {
        try (Session session = options.open()) {
            try {
                return Check.shape(job, session, fields);
            } catch (SQLException e) {
                throw session.problem("read the catalog", e);
            }
        } catch (Problem e) {
            throw e.isRefusal()
                    ? new IllegalArgumentException(e.getMessage())
                    : new IllegalStateException(e.getMessage());
        }
    }
}
