package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.io.Sink;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Describes the keys that a run is asked to record, so that its work is not repeated. */
public sealed interface Keys {
    /**
     * Asks for a key for each row, made from the given fields.
     *
     * @param name the name under which the keys are stored
     */
    record OfRows(String name, List<String> fields) implements Keys {
        public OfRows {
            Problem.require(!fields.isEmpty(), Setting.ONCE_PER, " needs a field.");
            Problem.require(
                    !name.isBlank() && name.length() <= Policy.MAX_NAME,
                    Setting.ONCE_PER,
                    " needs a name of 1 to " + Policy.MAX_NAME + " characters.");
        }

        @Override
        public Progress open(Worker worker, Policy policy, @Nullable Sink output) throws SQLException {
            check(Setting.ONCE_PER, policy);
            return new SharedKeys(worker, policy, name, fields);
        }
    }

    /**
     * Asks for one key for the whole request.
     *
     * @param request text that distinguishes this request from another request with the same key
     */
    record OfRequest(String key, String request) implements Keys {
        public OfRequest {
            Problem.require(
                    !key.isBlank() && key.length() <= RequestKey.MAX_LENGTH,
                    Setting.IDEMPOTENCY_KEY,
                    " takes 1 to " + RequestKey.MAX_LENGTH + " characters.");
        }

        @Override
        public Progress open(Worker worker, Policy policy, @Nullable Sink output) throws SQLException {
            check(Setting.IDEMPOTENCY_KEY, policy);
            Problem.require(
                    policy.commit().equals(Commit.END),
                    Setting.IDEMPOTENCY_KEY,
                    " needs the whole run to be one transaction.",
                    Setting.COMMIT.set("make the run one transaction", "end"));
            Problem.require(
                    output == null || output instanceof Sink.Replayable,
                    Setting.IDEMPOTENCY_KEY,
                    " needs an output that can be replayed, or none.");
            return new RequestKey(worker.connection(), key, request, (Sink.Replayable) output);
        }
    }

    Progress open(Worker worker, Policy policy, @Nullable Sink output) throws SQLException;

    private static void check(Setting setting, Policy policy) {
        Problem.require(
                !policy.dryRun() && policy.checkpoint() == null && policy.parallel() == 1,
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
