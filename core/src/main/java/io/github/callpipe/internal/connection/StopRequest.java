package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.dialect.Clock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A request to stop a run, which any thread may make. */
public final class StopRequest {
    private final AtomicInteger urgency = new AtomicInteger();

    /** Requests a graceful stop, in which the running statement is cancelled and awaited. */
    public void request() {
        urgency.compareAndSet(0, 1);
    }

    /** Requests an immediate stop, in which the connection is dropped. */
    public void force() {
        urgency.set(2);
    }

    public boolean isRequested() {
        return urgency.get() > 0;
    }

    /** Waits until a stop is requested or the time is up. */
    public void await(Duration most, Clock clock) {
        long deadline = clock.nanoTime() + most.toNanos();
        while (!isRequested()
                && clock.nanoTime() - deadline < 0
                && !Thread.currentThread().isInterrupted()) {
            clock.sleep(Math.min(deadline - clock.nanoTime(), TimeUnit.MILLISECONDS.toNanos(10)));
        }
    }

    boolean isForced() {
        return urgency.get() > 1;
    }
}
