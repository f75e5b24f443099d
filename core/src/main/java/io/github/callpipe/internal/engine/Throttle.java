package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.shared.Clock;

import io.github.callpipe.internal.policy.RateLimit;
import io.github.callpipe.internal.shared.Setting;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Delays the batches of all connections of a run, to enforce the rate limit and while the pause query returns true. */
public final class Throttle {
    /** A paused connection checks at this interval whether it may resume. */
    public static final Duration GLANCE = Duration.ofMillis(100);

    private static final long ASKING = Duration.ofSeconds(1).toNanos();

    /** The condition under which the run pauses. It is evaluated in a transaction of its own. */
    public interface Question {
        boolean isTrue(Worker worker) throws SQLException;
    }

    private final @Nullable RateLimit rate;
    private final @Nullable Question pause;
    private final ReentrantLock asking = new ReentrantLock();
    private final Clock clock;
private long askedAt;
    private volatile boolean paused;

    public Throttle(@Nullable Double rate, @Nullable Question pause, Clock clock) {
this.clock = clock;
this.askedAt = clock.nanoTime() - ASKING;
        this.rate = rate == null ? null : new RateLimit(rate);
        this.pause = pause;
    }

    /**
     * Returns whether the run is paused. The worker must have no open transaction. While one connection runs the pause
     * query, the others use the last result.
     */
    public boolean isPaused(Worker worker) throws SQLException {
        if (pause != null && asking.tryLock()) {
            try {
                if (clock.nanoTime() - askedAt >= ASKING) {
                    boolean answer = pause.isTrue(worker);
                    if (answer != paused) {
                        worker.note(
                                answer ? "Pausing, since " : "Continuing, since ",
                                Setting.PAUSE_WHILE,
                                " gives " + answer + ".");
                    }
                    paused = answer;
                    askedAt = clock.nanoTime();
                }
            } finally {
                asking.unlock();
            }
        }
        return paused;
    }

    int mostCalls() {
        return rate == null ? Integer.MAX_VALUE : rate.mostCalls();
    }

    /**
     * Asks for permission to make the calls.
     *
     * @return zero if the calls may start now; otherwise how long to wait before asking again
     */
    Duration admit(int calls) {
        return rate == null ? Duration.ZERO : Duration.ofNanos(rate.admit(calls, clock.nanoTime()));
    }

    void refund(int calls) {
        if (rate != null) {
            rate.refund(calls);
        }
    }
}
