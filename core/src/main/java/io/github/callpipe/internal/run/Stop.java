package io.github.callpipe.internal.run;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A request, from any thread, that a run stop. The second one drops the connection. */
public final class Stop {
    private final AtomicInteger requests = new AtomicInteger();

    /** @return how many requests there have now been */
    public int request() {
        return requests.incrementAndGet();
    }

    public boolean isRequested() {
        return requests.get() > 0;
    }

    /** Waits so long, or until a request. */
    void await(Duration most) {
        long deadline = System.nanoTime() + most.toNanos();
        while (!isRequested()
                && System.nanoTime() - deadline < 0
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
    }

    boolean isInsisted() {
        return requests.get() > 1;
    }
}
