package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a job handles transactions and failures.
 *
 * @param batch the number of calls per round trip, or null to adapt the batch size automatically
 * @param maxRejects the limit on rejected rows, or null for no limit
 * @param key the field whose value keeps rows together on one connection
 */
public record CommitAndFailureSettings(
        CommitInterval commit,
        boolean dryRun,
        @Nullable Integer batch,
        int retries,
        @Nullable Duration timeout,
        @Nullable MaxRejects maxRejects,
        OnError onError,
        OnStop onStop,
        @Nullable String checkpoint,
        RerunMode rerun,
        int parallel,
        @Nullable String key) {
    public static final int MAX_PARALLEL = 256;

    public static final int DEFAULT_RETRIES = 3;
    public static final int MAX_NAME_LENGTH = 200;
    public static final Duration MAX_TIMEOUT = Duration.ofDays(365);

    public CommitAndFailureSettings {
        JobErrors.require(batch == null || batch >= 1, Setting.BATCH, " must be 1 or more.");
        JobErrors.require(retries >= 0, Setting.RETRIES, " must be 0 or more.");
        JobErrors.require(
                timeout == null || (timeout.compareTo(MAX_TIMEOUT) <= 0 && timeout.toMillis() >= 1),
                Setting.TIMEOUT,
                " must be at least 0.001 seconds and at most a year.");
        JobErrors.require(
                checkpoint == null || (!checkpoint.isBlank() && checkpoint.length() <= MAX_NAME_LENGTH),
                Setting.CHECKPOINT,
                " needs a name of 1 to " + MAX_NAME_LENGTH + " characters.");
        JobErrors.require(
                parallel >= 1 && parallel <= MAX_PARALLEL,
                Setting.PARALLEL,
                " must be from 1 to " + MAX_PARALLEL + ".");
        JobErrors.require(
                parallel == 1 || commit.keepsEarlierRows(),
                Setting.PARALLEL,
                " cannot be used with ",
                Setting.COMMIT,
                " " + commit.settingValue() + ": several connections cannot share a transaction.");
    }

    /** Returns whether a call whose work was rolled back may be sent again. */
    public boolean mayRepeatCalls() {
        return retries > 0 || batch == null || batch > 1;
    }

    /**
     * Returns the number of connections that run rows. A dry run uses one, because several would wait for each other's
     * locks forever.
     */
    public int workers() {
        return dryRun ? 1 : parallel;
    }
}
