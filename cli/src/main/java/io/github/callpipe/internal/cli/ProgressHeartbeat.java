package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.message.Words;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Logs a run's progress at fixed intervals, even while the run is waiting. */
final class ProgressHeartbeat implements AutoCloseable {
    private static final long INTERVAL_MILLIS = Long.getLong("callpipe.heartbeatMillis", 10_000);

    private final Terminal terminal;
    private long rows;
    private double fractionRead = -1;
    private boolean closed;

    ProgressHeartbeat(Terminal terminal) {
        this.terminal = terminal;
    }

    void start() {
        CompletableFuture.delayedExecutor(INTERVAL_MILLIS, TimeUnit.MILLISECONDS)
                .execute(this::logAndReschedule);
    }

    synchronized void update(long newRows, double newShare) {
        rows = newRows;
        fractionRead = newShare;
    }

    private synchronized void logAndReschedule() {
        if (!closed) {
            long percent = Math.round(100 * fractionRead);
            terminal.log(
                    LogEvent.PROGRESS,
                    Words.count(rows, "row") + " so far",
                    fractionRead < 0 ? Map.of("rows", rows) : Map.of("rows", rows, "percent", percent));
            start();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
    }
}
