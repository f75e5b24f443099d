package io.github.callpipe.internal.policy;

import java.util.concurrent.TimeUnit;

/** Limits the batch size while other connections compete for the same rows. Times are in nanoseconds. */
public final class Contention {
    /** A deadlock that takes this long to break is not worth risking again soon, in a batch of any size. */
    private static final long COSTLY = TimeUnit.MILLISECONDS.toNanos(80);

    /**
     * Batches stay small for this multiple of the time that a deadlock cost, which limits the fraction of time that is
     * lost.
     */
    private static final int CALM = 20;

    private static final long LONGEST_CALM = TimeUnit.MINUTES.toNanos(2);

    /** After the cooldown, the size limit doubles at this interval. */
    private static final long STEP = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int FREE = 1 << 14;

    private int ceiling = FREE;
    private long nextStep;

    int ceiling(long now) {
        if (ceiling < FREE && now - nextStep >= 0) {
            ceiling = Math.min(FREE, 2 * ceiling);
            nextStep = now + STEP;
        }
        return ceiling;
    }

    /**
     * Lowers the size limit after a deadlock.
     *
     * @param calls how many calls the batch had made by then
     */
    public void deadlocked(int calls, long lost, long now) {
        int most = lost >= COSTLY ? 1 : calls / 4;
        long calm = Math.min(LONGEST_CALM, CALM * lost);
        long until = now + Math.max(STEP, calm);
        nextStep = ceiling < FREE && nextStep - until > 0 ? nextStep : until;
        ceiling = Math.max(1, Math.min(ceiling, most));
    }
}
