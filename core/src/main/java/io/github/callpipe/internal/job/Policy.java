package io.github.callpipe.internal.job;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a job handles transactions and failures.
 *
 * @param batch the number of calls per round trip, or null to adapt the batch size automatically
 * @param maxRejects the maximum number of rejected rows, or null for no limit
 * @param key the field whose value keeps rows together on one connection
 */
public record Policy(
        Commit commit,
        boolean dryRun,
        @Nullable Integer batch,
        int retries,
        @Nullable Duration timeout,
        @Nullable Long maxRejects,
        OnError onError,
        OnStop onStop,
        @Nullable String checkpoint,
        Rerun rerun,
        int parallel,
        @Nullable String key) {
    public static final int MAX_PARALLEL = 256;

    public static final int DEFAULT_RETRIES = 3;
    public static final int MAX_NAME = 200;
    public static final Duration MAX_TIMEOUT = Duration.ofDays(365);

    public Policy {
        Problem.require(batch == null || batch >= 1, Setting.BATCH, " must be 1 or more.");
        Problem.require(retries >= 0, Setting.RETRIES, " must be 0 or more.");
        Problem.require(
                timeout == null || (timeout.compareTo(MAX_TIMEOUT) <= 0 && timeout.toMillis() >= 1),
                Setting.TIMEOUT,
                " must be at least 0.001 seconds and at most a year.");
        Problem.require(maxRejects == null || maxRejects >= 0, Setting.MAX_REJECTS, " must be 0 or more.");
        Problem.require(
                checkpoint == null || (!checkpoint.isBlank() && checkpoint.length() <= MAX_NAME),
                Setting.CHECKPOINT,
                " needs a name of 1 to " + MAX_NAME + " characters.");
        Problem.require(
                parallel >= 1 && parallel <= MAX_PARALLEL,
                Setting.PARALLEL,
                " must be from 1 to " + MAX_PARALLEL + ".");
        Problem.require(
                parallel == 1 || commit.keepsEarlierRows(),
                Setting.PARALLEL,
                " cannot be used with ",
                Setting.COMMIT,
                " " + commit.word() + ": several connections cannot share a transaction.");
    }

    /** Returns whether a call whose work was rolled back may be sent again. */
    public boolean mayRepeat() {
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
