package io.github.callpipe.internal.server;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Shares the heap among requests, by the size of their bodies. One that finds no room waits for it. */
final class Memory {
    /** A body's rows are held as read, as arguments, as results and as the answer, and a single value may fill it. */
    private static final int TIMES_THE_BODY = 8;

    private static final int KIB = 1024;

    private final int all;
    private final Semaphore free;

    Memory(long heapBytes) {
        this.all = (int) Math.min(Integer.MAX_VALUE, heapBytes / 2 / KIB);
        this.free = new Semaphore(all, true);
    }

    interface Share {
        void close();
    }

    Share take(long bodyBytes) {
        int wanted = (int) Math.min(all, TIMES_THE_BODY * bodyBytes / KIB);
        try {
            // A small request need not stand behind the large ones that are waiting.
            if (wanted > KIB && !free.tryAcquire(wanted, Limits.WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new HttpProblem(
                        503,
                        "Other large requests kept the memory busy for " + Limits.WAIT.toSeconds()
                                + " seconds. Nothing was run.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new HttpProblem(503, "The server is stopping. Nothing was run.");
        }
        return () -> free.release(wanted > KIB ? wanted : 0);
    }
}
