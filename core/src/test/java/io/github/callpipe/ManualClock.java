package io.github.callpipe;

import io.github.callpipe.internal.dialect.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when a test or a pause moves it, so that no test waits and none depends on the machine's speed. */
public final class ManualClock implements Clock {
    private final AtomicLong nanos = new AtomicLong();

    public void advance(Duration time) {
        nanos.addAndGet(time.toNanos());
    }

    public Duration elapsed() {
        return Duration.ofNanos(nanos.get());
    }

    @Override
    public long nanoTime() {
        return nanos.get();
    }

    @Override
    public long epochMillis() {
        return Instant.parse("2026-01-01T00:00:00Z").plus(elapsed()).toEpochMilli();
    }

    @Override
    public void sleep(long time) {
        nanos.addAndGet(Math.max(0, time));
    }
}
