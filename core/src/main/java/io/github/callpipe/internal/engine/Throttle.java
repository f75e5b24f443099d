package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.shared.Clock;

import io.github.callpipe.internal.policy.RateLimit;
import io.github.callpipe.internal.shared.Setting;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Holds back the batches of all connections of a run, for its rate and while its query says to pause. */
public final class Throttle {
    /** How often a paused connection looks whether it may go on. */
    public static final Duration GLANCE = Duration.ofMillis(100);

    private static final long ASKING = Duration.ofSeconds(1).toNanos();

    /** Asked in a transaction of its own. */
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

    /** For a connection without a transaction. While one asks, the others go by the last answer. */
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

    /** @return zero if the calls may start now; else how long to wait before asking again */
    Duration admit(int calls) {
        return rate == null ? Duration.ZERO : Duration.ofNanos(rate.admit(calls, clock.nanoTime()));
    }

    void refund(int calls) {
        if (rate != null) {
            rate.refund(calls);
        }
    }
}
