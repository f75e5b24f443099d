package io.github.callpipe.internal.job;

import io.github.callpipe.internal.Problem;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a job treats transactions and failures.
 *
 * @param batch calls per round trip; null to let batches size themselves
 * @param maxRejects null for no bound
 * @param key the field whose equal values keep rows on one connection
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
        boolean startOver,
        int parallel,
        @Nullable String key) {
    public static final int MAX_PARALLEL = 256;

    public static final int DEFAULT_RETRIES = 3;
    public static final int MAX_NAME = 200;
    public static final Duration MAX_TIMEOUT = Duration.ofDays(365);

    public Policy {
        require(batch == null || batch >= 1, "--batch must be 1 or more.");
        require(retries >= 0, "--retries must be 0 or more.");
        require(
                timeout == null || (timeout.compareTo(MAX_TIMEOUT) <= 0 && timeout.toMillis() >= 1),
                "--timeout must be at least 0.001 seconds and at most a year.");
        require(maxRejects == null || maxRejects >= 0, "--max-rejects must be 0 or more.");
        require(
                checkpoint == null || (!checkpoint.isBlank() && checkpoint.length() <= MAX_NAME),
                "--checkpoint needs a name of 1 to " + MAX_NAME + " characters.");
        require(checkpoint != null || !startOver, "--start-over forgets a checkpoint, so it needs --checkpoint NAME.");
        require(checkpoint == null || !dryRun, "--dry-run commits nothing, so it cannot keep a --checkpoint.");
        require(parallel >= 1 && parallel <= MAX_PARALLEL, "--parallel must be from 1 to " + MAX_PARALLEL + ".");
        require(
                parallel == 1 || commit.keepsEarlierRows(),
                "--parallel does not go with --commit " + commit.word()
                        + ": several connections cannot share a transaction.");
        require(
                parallel == 1 || checkpoint == null,
                "--parallel does not go with --checkpoint, which records one place in the input.");
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw Problem.refused(message);
        }
    }

    /** The option that depends on undoing work after its call has ended, if there is one. */
    public @Nullable String needsRollback() {
        if (dryRun) {
            return "--dry-run";
        }
        return checkpoint != null ? "--checkpoint" : commit.keepsEarlierRows() ? null : "--commit " + commit.word();
    }

    /** Whether a call whose work was undone may be sent again. */
    public boolean mayRepeat() {
        return retries > 0 || batch == null || batch > 1;
    }

    /** How many connections run rows. A dry run has one: several would wait for each other's locks for ever. */
    public int lanes() {
        return dryRun ? 1 : parallel;
    }
}
