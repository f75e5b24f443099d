package io.github.callpipe.internal.engine.policy;

import java.util.concurrent.TimeUnit;

/** Limits the batch size while other connections compete for the same rows. Times are in nanoseconds. */
public final class ContentionLimiter {
    /** A deadlock that takes this long to break is not worth risking again soon, in a batch of any size. */
    private static final long COSTLY_DEADLOCK_NANOS = TimeUnit.MILLISECONDS.toNanos(80);

    /**
     * Batches stay small for this multiple of the time that a deadlock cost, which limits the fraction of time that is
     * lost.
     */
    private static final int COOLDOWN_FACTOR = 20;

    private static final long MAX_COOLDOWN_NANOS = TimeUnit.MINUTES.toNanos(2);

    /** After the cooldown, the size limit doubles at this interval. */
    private static final long DOUBLING_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int UNLIMITED_SIZE = 1 << 14;

    private int maxBatchSize = UNLIMITED_SIZE;
    private long nextDoublingNanos;

    int maxBatchSize(long now) {
        if (maxBatchSize < UNLIMITED_SIZE && now - nextDoublingNanos >= 0) {
            maxBatchSize = Math.min(UNLIMITED_SIZE, 2 * maxBatchSize);
            nextDoublingNanos = now + DOUBLING_INTERVAL_NANOS;
        }
        return maxBatchSize;
    }

    /**
     * Lowers the size limit after a deadlock.
     *
     * @param calls how many calls the batch had made by then
     */
    public void recordDeadlock(int calls, long lost, long now) {
        int most = lost >= COSTLY_DEADLOCK_NANOS ? 1 : calls / 4;
        long calm = Math.min(MAX_COOLDOWN_NANOS, COOLDOWN_FACTOR * lost);
        long until = now + Math.max(DOUBLING_INTERVAL_NANOS, calm);
        nextDoublingNanos = maxBatchSize < UNLIMITED_SIZE && nextDoublingNanos - until > 0 ? nextDoublingNanos : until;
        maxBatchSize = Math.max(1, Math.min(maxBatchSize, most));
    }
}
