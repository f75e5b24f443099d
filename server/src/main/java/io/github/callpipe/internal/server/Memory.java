package io.github.callpipe.internal.server;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Divides the heap among requests according to the size of their bodies. A request waits if too little memory is free.
 */
final class Memory {
    /**
     * A body's rows are held as parsed input, as arguments, as results and as the response, and a single value may be
     * as large as the whole body.
     */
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
            // A small request reserves nothing, so that it does not queue behind large requests.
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
