package io.github.callpipe.internal.engine.policy;

/**
 * Spaces out the batches of all connections, so that no more than the given number of calls start per second. Times are
 * in nanoseconds.
 */
public final class RateLimit {
    /** A batch's calls all start at once, so a batch may have only this fraction of one second's calls. */
    private static final int BATCHES_PER_SECOND = 20;

    /** A batch that starts up to this much late, as happens after any sleep, does not delay the following batches. */
    private static final long LATENESS_TOLERANCE_NANOS = 20_000_000;

    private final double rate;
    private boolean begun;
    private long nextPermitNanos;

    public RateLimit(double callsPerSecond) {
        this.rate = callsPerSecond;
    }

    public int maxCallsPerBatch() {
        return (int) Math.max(1, rate / BATCHES_PER_SECOND);
    }

    /**
     * Asks for permission to make the calls.
     *
     * @return 0 if the calls may start now, in which case they are counted; otherwise how long to wait before
     *     asking again
     */
    public synchronized long tryAcquire(int calls, long now) {
        if (begun && nextPermitNanos - now > 0) {
            return nextPermitNanos - now;
        }
        nextPermitNanos =
                (begun && now - nextPermitNanos <= LATENESS_TOLERANCE_NANOS ? nextPermitNanos : now) + nanosFor(calls);
        begun = true;
        return 0;
    }

    /** Credits back calls that were permitted but never started. */
    public synchronized void refund(int calls) {
        nextPermitNanos -= nanosFor(calls);
    }

    private long nanosFor(int calls) {
        return (long) (calls * 1e9 / rate);
    }
}
