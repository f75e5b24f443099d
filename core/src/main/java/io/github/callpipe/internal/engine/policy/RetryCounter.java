package io.github.callpipe.internal.engine.policy;

import java.time.Duration;

/** Counts the retries of a transaction and of a single row, and computes the backoff before the next attempt. */
public final class RetryCounter {
    private final int maxRetries;
    private int replays;

    /** Holds the number of the row that was most recently retried by itself. */
    private long lastRetriedRow;

    private int rowRetries;
    private Duration pause = Duration.ZERO;

    public RetryCounter(int maxRetries) {
        this.maxRetries = maxRetries;
    }

    public boolean mayRetryTransaction() {
        return replays < maxRetries;
    }

    /**
     * Counts a replay of the transaction and sets the backoff.
     *
     * @param single whether the transaction has a single row. Such a row waits longer each time, so that the batch it
     *     lost to can finish. A longer transaction pauses only briefly.
     * @return the number of this retry as text, such as "1 of 3"
     */
    public String recordReplay(boolean single) {
        replays++;
        pause = single ? exponentialBackoff(replays) : Duration.ofMillis(20L * Math.min(replays, 10));
        return replays + " of " + maxRetries;
    }

    public void afterCommit() {
        replays = 0;
    }

    public boolean mayRetryRow(long number) {
        return (lastRetriedRow == number ? rowRetries : 0) < maxRetries;
    }

    /**
     * Counts a retry of the row and sets the backoff.
     *
     * @return the number of this retry as text, such as "1 of 3"
     */
    public String recordRetry(long number) {
        rowRetries = lastRetriedRow == number ? rowRetries + 1 : 1;
        lastRetriedRow = number;
        pause = exponentialBackoff(rowRetries);
        return rowRetries + " of " + maxRetries;
    }

    /** Returns the pending backoff and clears it. Without a backoff, the same two transactions would collide again. */
    public Duration takePause() {
        Duration due = pause;
        pause = Duration.ZERO;
        return due;
    }

    private static Duration exponentialBackoff(int tries) {
        return Duration.ofMillis(Math.min(2000, 50L << Math.min(10, 2 * (tries - 1))));
    }
}
