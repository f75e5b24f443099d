package io.github.callpipe.internal.spark;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.spool.BinaryRowCodec;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Source;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Passes a partition through the run loop, one chunk at a time. */
final class ChunkRunner {
    private static final int MAX_CHUNK_ROWS = 5000;
    private static final long MAX_CHUNK_BYTES = 8 << 20;

    /**
     * One Spark row of a chunk.
     *
     * @param values the row's values, converted for Callpipe
     */
    record ChunkRow(Row row, @Nullable Object[] values) {
        @Nullable
        Object[] sparkValues() {
            return IntStream.range(0, row.size()).mapToObj(row::get).toArray();
        }
    }

    interface ChunkProcessor {
        /**
         * Processes one chunk.
         *
         * @param before the number of rows in the earlier chunks
         */
        Iterator<Row> process(List<ChunkRow> chunk, long before);
    }

    private ChunkRunner() {}

    /**
     * Returns the processor's output for each chunk in turn.
     *
     * @param width the number of values in each row, including room for the caller's own values after the columns
     */
    static Iterator<Row> processInChunks(Iterator<Row> rows, int width, ChunkProcessor chunkProcessor) {
        return new Iterator<>() {
            private Iterator<Row> ready = Collections.emptyIterator();
            private long before;

            @Override
            public boolean hasNext() {
                while (!ready.hasNext() && rows.hasNext()) {
                    List<ChunkRow> chunk = nextChunk(rows, width);
                    ready = chunkProcessor.process(chunk, before);
                    before += chunk.size();
                }
                return ready.hasNext();
            }

            @Override
            public Row next() {
                return hasNext()
                        ? ready.next()
                        : Collections.<Row>emptyIterator().next();
            }
        };
    }

    private static List<ChunkRow> nextChunk(Iterator<Row> rows, int width) {
        List<ChunkRow> chunk = new ArrayList<>();
        for (long bytes = 0; chunk.size() < MAX_CHUNK_ROWS && bytes < MAX_CHUNK_BYTES && rows.hasNext(); ) {
            Row row = rows.next();
            chunk.add(new ChunkRow(row, SparkValues.fromSparkRow(row, width)));
            bytes += BinaryRowCodec.estimateMemory(chunk.get(chunk.size() - 1).values());
        }
        return chunk;
    }

    /** Creates the run for one chunk. If Spark kills the task, the run stops after its current batch. */
    static Run newRun(PreparedJob job, Session session, List<Field> fields, List<ChunkRow> chunk) {
        Run run = job.newRun()
                .on(session)
                .wording(SparkOptionWording.INSTANCE)
                .from(Source.of(fields, chunk.stream().map(ChunkRow::values).iterator(), chunk.size()));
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

    /**
     * Plans the job on the driver, and refuses what every task would refuse. Returns the output fields, unless they can
     * be found only by making a call.
     */
    static Optional<List<Field>> planOnDriver(TaskOptions options, Function<Session, Job> job, List<Field> fields) {
        return withSparkErrors(() -> {
            try (Session session = options.open()) {
                return session.outputFields(job.apply(session), fields);
            }
        });
    }

    static <T> T withSparkErrors(Supplier<T> work) {
        try {
            return work.get();
        } catch (CallpipeException e) {
            String message = e.message().in(SparkOptionWording.INSTANCE);
            throw e.isRefused() ? new IllegalArgumentException(message) : new IllegalStateException(message);
        }
    }
}
