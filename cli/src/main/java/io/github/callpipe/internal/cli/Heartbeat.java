package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.shared.Words;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Logs a run's progress at fixed intervals, even while the run is waiting. */
final class Heartbeat implements AutoCloseable {
    private static final long MILLIS = Long.getLong("callpipe.heartbeatMillis", 10_000);

    private final Terminal terminal;
    private long rows;
    private double share = -1;
    private boolean closed;

    Heartbeat(Terminal terminal) {
        this.terminal = terminal;
    }

    void start() {
        CompletableFuture.delayedExecutor(MILLIS, TimeUnit.MILLISECONDS).execute(this::beat);
    }

    synchronized void update(long newRows, double newShare) {
        rows = newRows;
        share = newShare;
    }

    private synchronized void beat() {
        if (!closed) {
            long percent = Math.round(100 * share);
            terminal.say(
                    Event.PROGRESS,
                    Words.count(rows, "row") + " so far",
                    share < 0 ? Map.of("rows", rows) : Map.of("rows", rows, "percent", percent));
            start();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
    }
}
