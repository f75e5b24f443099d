package io.github.callpipe.internal.run;

import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.spool.Packing;
import io.github.callpipe.internal.step.Input;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows still to run: first those that were given back, then the source's. */
final class Feed implements AutoCloseable {
    /** Far below the smallest packet limit that servers come with, even once escaped. */
    private static final long BATCH_BYTES = 1 << 20;

    /** How long a batch waits for a pipe to fill it. */
    private static final long GATHER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    interface Rows {
        @Nullable
        Input next() throws IOException;
    }

    private record Returned(Iterator<Input> rows, Runnable release) {}

    private final Source source;
    private final Range range;
    private final Stop stop;
    private final @Nullable Pipe pipe;
    private final Deque<Returned> returned = new ArrayDeque<>();
    private long lastRead;
    private boolean ended;
    private @Nullable IOException error;

    Feed(Source source, Range range, Stop stop) {
        this.source = source;
        this.range = range;
        this.stop = stop;
        this.pipe = source.isPipe() ? new Pipe(this::readInRange) : null;
    }

    private @Nullable Input readInRange() throws IOException {
        while (lastRead < range.last()) {
            Input row = source.next();
            if (row == null) {
                break;
            }
            lastRead = row.number();
            if (lastRead >= range.from() && lastRead <= range.last()) {
                return row;
            }
        }
        return null;
    }

    /** The next row, however long it takes; null at the end, or after a request to stop. */
    @Nullable
    Input next() throws IOException {
        while (!stop.isRequested()) {
            if (isReady(System.nanoTime() + GATHER_NANOS)) {
                return read();
            }
        }
        return null;
    }

    /** The row and those after it that are at hand. If the input breaks off, {@link #next} says so afterwards. */
    List<Input> batchFrom(Input first, int size) {
        List<Input> batch = new ArrayList<>();
        long deadline = System.nanoTime() + GATHER_NANOS;
        long bytes = 0;
        try {
            Input row = first;
            while (row != null) {
                batch.add(row);
                bytes += Packing.weigh(row.values());
                row = batch.size() < size && bytes < BATCH_BYTES && isReady(deadline) ? read() : null;
            }
        } catch (IOException e) {
            error = e;
        }
        return batch;
    }

    private boolean isReady(long deadline) throws IOException {
        while (!returned.isEmpty() && !returned.getFirst().rows().hasNext()) {
            returned.removeFirst().release().run();
        }
        return !returned.isEmpty() || pipe == null || pipe.await(deadline);
    }

    private @Nullable Input read() throws IOException {
        if (!returned.isEmpty()) {
            return returned.getFirst().rows().next();
        }
        if (error != null) {
            throw error;
        }
        Input row = ended ? null : pipe != null ? pipe.take() : readInRange();
        ended = row == null;
        return row;
    }

    /** These rows come next. */
    void giveBack(List<Input> rows) {
        if (!rows.isEmpty()) {
            returned.addFirst(new Returned(rows.iterator(), () -> {}));
        }
    }

    void giveBack(Stream<Input> rows) {
        returned.addFirst(new Returned(rows.iterator(), rows::close));
    }

    /** Whether the source has given no row at all. */
    boolean gaveNothing() {
        return lastRead == 0;
    }

    double progress() {
        return source.progress();
    }

    @Override
    public void close() {
        returned.forEach(rows -> rows.release().run());
        if (pipe != null) {
            pipe.close();
        }
    }
}
