package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.row.Input;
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
    private static final long AHEAD_BYTES = 2 << 20;

    /**
     * A group of rows that is handed over at once.
     *
     * @param progress the fraction of the input that had been read at the end of the chunk, or -1
     */
    private record Chunk(List<Input> rows, long bytes, double progress) {}

    private final long gatherNanos;
    private final Deque<Chunk> ready = new ArrayDeque<>();
    private long bytes;
    private boolean ended;
    private @Nullable IOException error;

    // Only the consuming thread uses these two fields.
    private Chunk current = new Chunk(List.of(), 0, -1);
    private int next;

    /**
     * Creates an empty channel.
     *
     * @param gather how long a batch waits for further rows
     */
    public RowChannel(Duration gather) {
        this.gatherNanos = gather.toNanos();
    }

    long gatherNanos() {
        return gatherNanos;
    }

    synchronized void awaitRoom() throws InterruptedException {
        while (bytes > AHEAD_BYTES) {
            wait();
        }
    }

    public synchronized void put(List<Input> rows, long weight, double progress) {
        if (!rows.isEmpty()) {
            ready.add(new Chunk(rows, weight, progress));
            bytes += weight;
            notifyAll();
        }
    }

    public synchronized void end(@Nullable IOException met) {
        ended = true;
        error = met;
        notifyAll();
    }

    /** Whether {@link #take} would return at once, after waiting that many nanoseconds at most. */
    boolean await(long nanos) throws InterruptedIOException {
        return next < current.rows().size() || awaitChunk(System.nanoTime() + nanos);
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
    Input take() throws IOException {
        return next < current.rows().size() || takeChunk() ? current.rows().get(next++) : null;
    }

    private synchronized boolean takeChunk() throws IOException {
        Chunk chunk = ready.poll();
        if (chunk == null) {
            if (error != null) {
                throw error;
            }
            return false;
        }
        current = chunk;
        next = 0;
        bytes -= chunk.bytes();
        if (bytes < AHEAD_BYTES / 2) {
            notifyAll();
        }
        return true;
    }

    /** Returns the fraction of the input that has been consumed, or -1 if it is unknown. */
    double progress() {
        List<Input> rows = current.rows();
        return current.progress() < 0
                ? -1
                : current.progress()
                        * rows.get(next - 1).number()
                        / rows.get(rows.size() - 1).number();
    }
}
