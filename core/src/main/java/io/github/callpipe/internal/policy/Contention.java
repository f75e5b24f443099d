package io.github.callpipe.internal.policy;

import java.util.concurrent.TimeUnit;

/** How large a batch may be while other connections want the same rows. Times are in nanoseconds. */
public final class Contention {
    /** A deadlock that takes this long to be broken is not worth risking again soon, in a batch of any size. */
    private static final long COSTLY = TimeUnit.MILLISECONDS.toNanos(80);

    /** Batches stay small for so many times what a deadlock cost, which bounds the share of the time that is lost. */
    private static final int CALM = 20;

    private static final long LONGEST_CALM = TimeUnit.MINUTES.toNanos(2);

    /** Afterwards they double at this interval. */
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

    /** @param calls how many the batch had made by then */
    public void deadlocked(int calls, long lost, long now) {
        int most = lost >= COSTLY ? 1 : calls / 4;
        long calm = Math.min(LONGEST_CALM, CALM * lost);
        long until = now + Math.max(STEP, calm);
        nextStep = ceiling < FREE && nextStep - until > 0 ? nextStep : until;
        ceiling = Math.max(1, Math.min(ceiling, most));
    }
}
