package io.github.callpipe.internal.policy;

import java.time.Duration;

/** Counts the further tries of a transaction and of a single row, and knows how long to wait before the next. */
public final class RetryCounter {
    private final int most;
    private int replays;

    /** The row that was last tried again by itself, and how often. */
    private long row;

    private int ofRow;
    private Duration pause = Duration.ZERO;

    public RetryCounter(int most) {
        this.most = most;
    }

    public boolean mayReplay() {
        return replays < most;
    }

    /**
     * @param single whether the transaction is one row's, which must outwait the batch that it lost to; a long one takes
     *     its time anyway
     * @return which try this is, in words
     */
    public String replay(boolean single) {
        replays++;
        pause = single ? growing(replays) : Duration.ofMillis(20L * Math.min(replays, 10));
        return replays + " of " + most;
    }

    public void committed() {
        replays = 0;
    }

    public boolean mayRetry(long number) {
        return (row == number ? ofRow : 0) < most;
    }

    /** @return which try this is, in words */
    public String retry(long number) {
        ofRow = row == number ? ofRow + 1 : 1;
        row = number;
        pause = growing(ofRow);
        return ofRow + " of " + most;
    }

    /** The wait that is due, once. Without it, the same two transactions would meet again. */
    public Duration takePause() {
        Duration due = pause;
        pause = Duration.ZERO;
        return due;
    }

    private static Duration growing(int tries) {
        return Duration.ofMillis(Math.min(2000, 50L << Math.min(10, 2 * (tries - 1))));
    }
}
