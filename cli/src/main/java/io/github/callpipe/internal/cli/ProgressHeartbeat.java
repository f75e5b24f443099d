package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.message.Words;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Logs a run's progress at fixed intervals, even while the run is waiting. */
final class ProgressHeartbeat implements AutoCloseable {
    private static final long INTERVAL_MILLIS = Long.getLong("callpipe.heartbeatMillis", 10_000);

    private final Terminal terminal;
    private RunProgress progress = new RunProgress(0, 0, -1, -1);
    private boolean closed;

    ProgressHeartbeat(Terminal terminal) {
        this.terminal = terminal;
    }

    void start() {
        CompletableFuture.delayedExecutor(INTERVAL_MILLIS, TimeUnit.MILLISECONDS)
                .execute(this::logAndReschedule);
    }

    synchronized void update(RunProgress now) {
        progress = now;
    }

    private synchronized void logAndReschedule() {
        if (!closed) {
            Map<String, Long> details = new HashMap<>(Map.of("rows", progress.rows(), "rejects", progress.rejects()));
            if (progress.share() >= 0) {
                details.put("percent", Math.round(100 * progress.share()));
            }
            terminal.log(
                    LogEvent.PROGRESS,
                    Words.count(progress.rows(), "row") + " so far" + progress.rejectsSuffix(),
                    details);
            start();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
    }
}
