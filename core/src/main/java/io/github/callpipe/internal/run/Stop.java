package io.github.callpipe.internal.run;

import java.util.concurrent.atomic.AtomicInteger;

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

    boolean isInsisted() {
        return requests.get() > 1;
    }
}
