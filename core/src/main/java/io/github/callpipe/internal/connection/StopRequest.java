package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.shared.Clock;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A request, from any thread, that a run stop.  */
public final class StopRequest {
    private final AtomicInteger requests = new AtomicInteger();

    /** The running statement is to be cancelled and waited for. */
    public void request() {
        requests.compareAndSet(0, 1);
    }

    /** The connection is to be dropped. */
    public void insist() {
        requests.set(2);
    }

    public boolean isRequested() {
        return requests.get() > 0;
    }

    /** Waits so long, or until a request. */
    public void await(Duration most, Clock clock) {
        long deadline = clock.nanoTime() + most.toNanos();
        while (!isRequested()
                && clock.nanoTime() - deadline < 0
                && !Thread.currentThread().isInterrupted()) {
            clock.sleep(Math.min(deadline - clock.nanoTime(), TimeUnit.MILLISECONDS.toNanos(10)));
        }
    }

    boolean isInsisted() {
        return requests.get() > 1;
    }
}
