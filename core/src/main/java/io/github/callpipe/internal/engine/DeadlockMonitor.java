package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.engine.policy.ContentionLimiter;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;

/**
 * Detects deadlocks in which another connection was the victim. Without this check, a run that wins every deadlock
 * would never shrink its batches.
 */
final class DeadlockMonitor {
    private static final long POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final TrackedConnection link;
    private final TransactionSupport rules;
    private final ContentionLimiter contentionLimiter;
    private boolean hasPolled;
    private long deadlockCount;

    /** Starts at the current time, so that a short run ends before the first poll. */
    private long lastPollNanos;

    /**
     * The longest batch duration is kept for the last two polling intervals, because a server may count a deadlock
     * slightly late.
     */
    private long longestBatchNanos;

    private long previousLongestBatchNanos;
    private int lastBatchSize;

    DeadlockMonitor(TrackedConnection link, TransactionSupport rules, ContentionLimiter contentionLimiter) {
        this.link = link;
        this.lastPollNanos = link.clock().nanoTime();
        this.rules = rules;
        this.contentionLimiter = contentionLimiter;
    }

    void recordBatch(int calls, long nanos) {
        if (calls > 1) {
            lastBatchSize = calls;
            longestBatchNanos = Math.max(longestBatchNanos, nanos);
        }
    }

    /** Reads the server's deadlock count if a poll is due. Call this at the start of a batch's transaction. */
    void pollIfDue() throws SQLException {
        long now = link.clock().nanoTime();
        if (lastBatchSize == 0 || deadlockCount < 0 || now - lastPollNanos < POLL_INTERVAL_NANOS) {
            return;
        }
        long before = deadlockCount;
        deadlockCount = rules.deadlockCount(link);
        if (hasPolled && deadlockCount > before && Math.max(longestBatchNanos, previousLongestBatchNanos) > 0) {
            contentionLimiter.recordDeadlock(
                    lastBatchSize, Math.max(longestBatchNanos, previousLongestBatchNanos), now);
        }
        hasPolled = true;
        lastPollNanos = now;
        previousLongestBatchNanos = longestBatchNanos;
        longestBatchNanos = 0;
    }
}
