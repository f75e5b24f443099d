package io.github.callpipe.internal.spark;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.Packing;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Source;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Supplier;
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
    static Run newRun(PreparedJob job, Session session, List<Field> fields, List<@Nullable Object[]> rows) {
        Run run = job.newRun().on(session).from(Source.of(fields, rows.iterator(), rows.size()));
        TaskContext task = TaskContext.get();
        return run.listener(new Listener() {
            @Override
            public void progress(long done, double share) {
                if (task.isInterrupted()) {
                    run.cancel();
                }
            }
        });
    }

    /** @param row names the failing row, given its index in the chunk */
    static IllegalStateException failure(CallpipeException error, IntFunction<String> row) {
        return new IllegalStateException("Callpipe failed in partition " + TaskContext.getPartitionId()
                + (error.row() > 0 ? ", at " + row.apply((int) error.row() - 1) : "") + ": "
                + error.reason().in(OptionWording.INSTANCE));
    }

    /** The job's output as planned on the driver, if no call is needed to tell it. Refuses what the tasks would all refuse. */
    static Optional<List<Field>> plan(TaskOptions options, Supplier<Job> job, List<Field> fields) {
        try (Session session = options.open()) {
            return session.outputFields(job.get(), fields);
        } catch (CallpipeException e) {
            String message = e.message().in(OptionWording.INSTANCE);
            throw e.isRefused() ? new IllegalArgumentException(message) : new IllegalStateException(message);
        }
    }
}
