package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Clock;
import io.github.callpipe.internal.engine.policy.RateLimit;
import io.github.callpipe.internal.message.Setting;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Delays the batches of all connections of a run, to enforce the rate limit and while the pause query returns true. */
public final class Throttle {
    /** A paused connection checks at this interval whether it may resume. */
    public static final Duration PAUSE_POLL_INTERVAL = Duration.ofMillis(100);

    private static final long PAUSE_QUERY_INTERVAL_NANOS = Duration.ofSeconds(1).toNanos();

    /** The condition under which the run pauses. It is evaluated in a transaction of its own. */
    public interface PauseCondition {
        boolean isTrue(RunWorker runWorker) throws SQLException;
    }

    private final @Nullable RateLimit rate;
    private final @Nullable PauseCondition pause;
    private final ReentrantLock pauseQueryLock = new ReentrantLock();
    private final Clock clock;
    private long lastQueryNanos;
    private volatile boolean paused;

    public Throttle(@Nullable Double rate, @Nullable PauseCondition pause, Clock clock) {
        this.clock = clock;
        this.lastQueryNanos = clock.nanoTime() - PAUSE_QUERY_INTERVAL_NANOS;
        this.rate = rate == null ? null : new RateLimit(rate);
        this.pause = pause;
    }

    /**
     * Returns whether the run is paused. The worker must have no open transaction. While one connection runs the pause
     * query, the others use the last result.
     */
    public boolean isPaused(RunWorker runWorker) throws SQLException {
        if (pause != null && pauseQueryLock.tryLock()) {
            try {
                if (clock.nanoTime() - lastQueryNanos >= PAUSE_QUERY_INTERVAL_NANOS) {
                    boolean answer = pause.isTrue(runWorker);
                    if (answer != paused) {
                        runWorker.note(
                                answer ? "Pausing, since " : "Continuing, since ",
                                Setting.PAUSE_WHILE,
                                " gives " + answer + ".");
                    }
                    paused = answer;
                    lastQueryNanos = clock.nanoTime();
                }
            } finally {
                pauseQueryLock.unlock();
            }
        }
        return paused;
    }

    int maxCallsPerBatch() {
        return rate == null ? Integer.MAX_VALUE : rate.maxCallsPerBatch();
    }

    /**
     * Asks for permission to make the calls.
     *
     * @return zero if the calls may start now; otherwise how long to wait before asking again
     */
    Duration tryAcquire(int calls) {
        return rate == null ? Duration.ZERO : Duration.ofNanos(rate.tryAcquire(calls, clock.nanoTime()));
    }

    void refund(int calls) {
        if (rate != null) {
            rate.refund(calls);
        }
    }
}
