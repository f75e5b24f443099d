package io.github.callpipe.internal.journal;

import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.job.CommitAndFailureSettings;
import io.github.callpipe.internal.job.CommitInterval;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.io.Sink;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Describes the keys that a run is asked to record, so that its work is not repeated. */
public sealed interface IdempotencyKeys {
    /**
     * Asks for a key for each row, made from the given fields.
     *
     * @param name the name under which the keys are stored
     */
    record PerRowKeys(String name, List<String> fields) implements IdempotencyKeys {
        public PerRowKeys {
            JobErrors.require(!fields.isEmpty(), Setting.ONCE_PER, " needs a field.");
            JobErrors.require(
                    !name.isBlank() && name.length() <= CommitAndFailureSettings.MAX_NAME_LENGTH,
                    Setting.ONCE_PER,
                    " needs a name of 1 to " + CommitAndFailureSettings.MAX_NAME_LENGTH + " characters.");
        }

        @Override
        public ProgressRecorder open(
                RunWorker runWorker, CommitAndFailureSettings commitAndFailureSettings, @Nullable Sink output)
                throws SQLException {
            check(Setting.ONCE_PER, commitAndFailureSettings);
            return new LedgerProgress(runWorker, commitAndFailureSettings, name, fields);
        }
    }

    /**
     * Asks for one key for the whole request.
     *
     * @param request text that distinguishes this request from another request with the same key
     */
    record PerRequestKey(String key, String request) implements IdempotencyKeys {
        public PerRequestKey {
            JobErrors.require(
                    !key.isBlank() && key.length() <= RequestKeyProgress.MAX_LENGTH,
                    Setting.IDEMPOTENCY_KEY,
                    " takes 1 to " + RequestKeyProgress.MAX_LENGTH + " characters.");
        }

        @Override
        public ProgressRecorder open(
                RunWorker runWorker, CommitAndFailureSettings commitAndFailureSettings, @Nullable Sink output)
                throws SQLException {
            check(Setting.IDEMPOTENCY_KEY, commitAndFailureSettings);
            JobErrors.require(
                    commitAndFailureSettings.commit().equals(CommitInterval.END),
                    Setting.IDEMPOTENCY_KEY,
                    " needs the whole run to be one transaction.",
                    Setting.COMMIT.set("make the run one transaction", "end"));
            JobErrors.require(
                    output == null || output instanceof Sink.Replayable,
                    Setting.IDEMPOTENCY_KEY,
                    " needs an output that can be replayed, or none.");
            return new RequestKeyProgress(runWorker.connection(), key, request, (Sink.Replayable) output);
        }
    }

    ProgressRecorder open(RunWorker runWorker, CommitAndFailureSettings commitAndFailureSettings, @Nullable Sink output)
            throws SQLException;

    private static void check(Setting setting, CommitAndFailureSettings commitAndFailureSettings) {
        JobErrors.require(
                !commitAndFailureSettings.dryRun()
                        && commitAndFailureSettings.checkpoint() == null
                        && commitAndFailureSettings.parallel() == 1,
                setting,
                " cannot be used with any of ",
                Setting.DRY_RUN,
                ", ",
                Setting.CHECKPOINT,
                " and ",
                Setting.PARALLEL,
                ".");
    }
}
