package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.plan.row.WorkRow;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Carries rows from one thread to another, a chunk at a time. */
public final class RowChannel {
    private static final long MAX_BUFFERED_BYTES = 2 << 20;

    /**
     * A group of rows that is handed over at once.
     *
     * @param progress the fraction of the input that had been read at the end of the chunk, or -1
     */
    private record RowChunk(List<WorkRow> rows, long bytes, double progress) {}

    private final long batchWaitNanos;
    private final Deque<RowChunk> ready = new ArrayDeque<>();
    private long bytes;
    private boolean ended;
    private @Nullable IOException error;

    // Only the consuming thread uses these two fields.
    private RowChunk current = new RowChunk(List.of(), 0, -1);
    private int next;

    /**
     * Creates an empty channel.
     *
     * @param gather how long a batch waits for further rows
     */
    public RowChannel(Duration gather) {
        this.batchWaitNanos = gather.toNanos();
    }

    long batchWaitNanos() {
        return batchWaitNanos;
    }

    synchronized void awaitCapacity() throws InterruptedException {
        while (bytes > MAX_BUFFERED_BYTES) {
            wait();
        }
    }

    public synchronized void put(List<WorkRow> rows, long weight, double progress) {
        if (!rows.isEmpty()) {
            ready.add(new RowChunk(rows, weight, progress));
            bytes += weight;
            notifyAll();
        }
    }

    public synchronized void end(@Nullable IOException met) {
        ended = true;
        error = met;
        notifyAll();
    }

    /** Returns whether a row can be taken without a lock or a look at the clock. */
    boolean hasRowAtHand() {
        return next < current.rows().size();
    }

    /** Waits at most this long until {@link #take} would return at once, and returns whether it would. */
    boolean await(long nanos) throws InterruptedIOException {
        return hasRowAtHand() || awaitChunk(System.nanoTime() + nanos);
    }

    private synchronized boolean awaitChunk(long deadline) throws InterruptedIOException {
        while (ready.isEmpty() && !ended) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return false;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted while waiting for input");
            }
        }
        return true;
    }

    /** Returns the next row, or null at the end. */
    @Nullable
    WorkRow take() throws IOException {
        return next < current.rows().size() || takeChunk() ? current.rows().get(next++) : null;
    }

    private synchronized boolean takeChunk() throws IOException {
        RowChunk rowChunk = ready.poll();
        if (rowChunk == null) {
            if (error != null) {
                throw error;
            }
            return false;
        }
        current = rowChunk;
        next = 0;
        bytes -= rowChunk.bytes();
        if (bytes < MAX_BUFFERED_BYTES / 2) {
            notifyAll();
        }
        return true;
    }

    /** Returns the fraction of the input that has been consumed, or -1 if it is unknown. */
    double progress() {
        List<WorkRow> rows = current.rows();
        return current.progress() < 0
                ? -1
                : current.progress()
                        * rows.get(next - 1).number()
                        / rows.get(rows.size() - 1).number();
    }
}
