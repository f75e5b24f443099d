package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.spool.Packing;
import io.github.callpipe.internal.step.Input;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads a source that may wait, on a thread of its own, so that a quiet pipe holds up neither a batch nor a stop. */
final class Pipe implements AutoCloseable {
    private static final long AHEAD_BYTES = 2 << 20;

    private final Deque<Input> ready = new ArrayDeque<>();
    private final Thread reader;
    private long bytes;
    private boolean ended;
    private @Nullable IOException error;

    Pipe(Feed.Rows rows) {
        reader = new Thread(() -> fill(rows), "callpipe-input");
        reader.setDaemon(true);
        reader.start();
    }

    private void fill(Feed.Rows rows) {
        IOException met = new IOException("the reader stopped");
        try {
            for (Input row = rows.next(); row != null; row = rows.next()) {
                put(row);
            }
            met = null;
        } catch (IOException e) {
            met = e;
        } catch (InterruptedException | RuntimeException e) {
            met = new IOException(Words.cause(e), e);
        } finally {
            end(met);
        }
    }

    private synchronized void put(Input row) throws InterruptedException {
        while (bytes > AHEAD_BYTES) {
            wait();
        }
        ready.add(row);
        bytes += Packing.weigh(row.values());
        notifyAll();
    }

    private synchronized void end(@Nullable IOException met) {
        ended = true;
        error = met;
        notifyAll();
    }

    /** Whether {@link #take} would return at once, after waiting for that until the deadline at most. */
    synchronized boolean await(long deadline) throws InterruptedIOException {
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

    /** The next row, or null at the end. */
    synchronized @Nullable Input take() throws IOException {
        Input row = ready.poll();
        if (row != null) {
            bytes -= Packing.weigh(row.values());
            if (bytes < AHEAD_BYTES / 2) {
                notifyAll();
            }
        } else if (error != null) {
            throw error;
        }
        return row;
    }

    @Override
    public void close() {
        reader.interrupt();
    }
}
