package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a job throttles itself, and how long it waits for its database.
 *
 * @param rate the maximum number of calls started per second, across all connections, or null for no limit
 * @param pauseWhile a query; no call starts while it returns true
 * @param reconnectTimeout how long to try to replace a lost connection, or null not to reconnect
 */
public record ThrottleSettings(
        @Nullable Double rate,
        @Nullable String pauseWhile,
        @Nullable Duration reconnectTimeout) {
    public static final ThrottleSettings UNTHROTTLED = new ThrottleSettings(null, null, null);

    private static final double LOWEST_RATE = 0.001;

    public ThrottleSettings {
        JobErrors.require(
                rate == null || rate >= LOWEST_RATE,
                Setting.RATE,
                " must be at least " + LOWEST_RATE + " calls a second.");
        JobErrors.require(
                pauseWhile == null || !pauseWhile.isBlank(),
                Setting.PAUSE_WHILE,
                " needs a query that returns true or false.");
        JobErrors.require(
                reconnectTimeout == null
                        || (!reconnectTimeout.isNegative()
                                && reconnectTimeout.compareTo(CommitAndFailureSettings.MAX_TIMEOUT) <= 0),
                Setting.RECONNECT,
                " must be from 0 seconds to a year.");
    }
}
