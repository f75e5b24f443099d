package io.github.callpipe.internal.server;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Divides the heap among requests according to the size of their bodies. A request waits if too little memory is free.
 */
final class RequestMemoryLimiter {
    /**
     * A body's rows are held as parsed input, as arguments, as results and as the response, and a single value may be
     * as large as the whole body.
     */
    private static final int MEMORY_PER_BODY_BYTE = 8;

    private static final int KIB = 1024;

    private final int totalKib;
    private final Semaphore freeKib;

    RequestMemoryLimiter(long heapBytes) {
        this.totalKib = (int) Math.min(Integer.MAX_VALUE, heapBytes / 2 / KIB);
        this.freeKib = new Semaphore(totalKib, true);
    }

    interface MemoryReservation {
        void close();
    }

    MemoryReservation reserve(long bodyBytes) {
        int wanted = (int) Math.min(totalKib, MEMORY_PER_BODY_BYTE * bodyBytes / KIB);
        try {
            // A small request reserves nothing, so that it does not queue behind large requests.
            if (wanted > KIB && !freeKib.tryAcquire(wanted, ServerLimits.MAX_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new HttpProblem(
                        503,
                        "Other large requests kept the memory busy for " + ServerLimits.MAX_WAIT.toSeconds()
                                + " seconds. Nothing was run.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new HttpProblem(503, "The server is stopping. Nothing was run.");
        }
        return () -> freeKib.release(wanted > KIB ? wanted : 0);
    }
}
