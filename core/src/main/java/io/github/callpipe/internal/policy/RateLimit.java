package io.github.callpipe.internal.policy;

/** Spaces out the batches of all connections, so that no more than so many calls start in a second. Times are in nanoseconds. */
public final class RateLimit {
    /** A batch's calls start at once, so it has only those of this part of a second. */
    private static final int BATCHES_PER_SECOND = 20;

    /** A batch that starts this much late, as after any sleep, does not put off those after it. */
    private static final long SLACK = 20_000_000;

    private final double rate;
    private boolean begun;
    private long nextTurn;

    public RateLimit(double callsPerSecond) {
        this.rate = callsPerSecond;
    }

    public int mostCalls() {
        return (int) Math.max(1, rate / BATCHES_PER_SECOND);
    }

    /** @return 0 if the calls may start now, and are counted; else how long to wait before asking again */
    public synchronized long admit(int calls, long now) {
        if (begun && nextTurn - now > 0) {
            return nextTurn - now;
        }
        nextTurn = (begun && now - nextTurn <= SLACK ? nextTurn : now) + timeOf(calls);
        begun = true;
        return 0;
    }

    /** So many calls were admitted and never started. */
    public synchronized void refund(int calls) {
        nextTurn -= timeOf(calls);
    }

    private long timeOf(int calls) {
        return (long) (calls * 1e9 / rate);
    }
}
