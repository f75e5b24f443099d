package io.github.callpipe.internal.job;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a job throttles itself, and how long it waits for its database.
 *
 * @param rate the maximum number of calls started per second, across all connections, or null for no limit
 * @param pauseWhile a query; no call starts while it returns true
 * @param reconnect how long to try to replace a lost connection, or null not to reconnect
 */
public record Pace(
        @Nullable Double rate,
        @Nullable String pauseWhile,
        @Nullable Duration reconnect) {
    public static final Pace FULL_SPEED = new Pace(null, null, null);

    private static final double LOWEST_RATE = 0.001;

    public Pace {
        Problem.require(
                rate == null || rate >= LOWEST_RATE,
                Setting.RATE,
                " must be at least " + LOWEST_RATE + " calls a second.");
        Problem.require(
                pauseWhile == null || !pauseWhile.isBlank(),
                Setting.PAUSE_WHILE,
                " needs a query that returns true or false.");
        Problem.require(
                reconnect == null || (!reconnect.isNegative() && reconnect.compareTo(Policy.MAX_TIMEOUT) <= 0),
                Setting.RECONNECT,
                " must be from 0 seconds to a year.");
    }
}
