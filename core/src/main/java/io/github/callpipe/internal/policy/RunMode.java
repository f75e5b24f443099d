package io.github.callpipe.internal.policy;

import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.job.Policy;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The way of running. */
public enum RunMode {
    /** Many calls per round trip. */
    BATCHED,
    /** A call per round trip; with automatic commits, a transaction each. */
    SINGLY,
    /** A call per round trip, outside any transaction. */
    AUTO_COMMIT;

    /** @param note why it is slower than users would expect */
    public record Choice(RunMode mode, @Nullable String note) {}

    /** Chooses the way of running, or refuses. */
    public static Choice choose(RunRules rules, Hints hints, Batching batching) {
        Policy policy = rules.policy();
        String keeps = hints.keepsWork();
        if (keeps != null && rules.needsRollback()) {
            throw rules.cannotKeepPromise(keeps);
        }
        String ends = rules.database().innerCommitNeedsAutoCommit()
                ? hints.first(Hint.NEEDS_AUTO_COMMIT, Hint.COMMITS, Hint.ROLLS_BACK)
                : hints.first(Hint.NEEDS_AUTO_COMMIT);
        if (ends != null) {
            return new Choice(AUTO_COMMIT, "Each call runs alone under auto-commit, because " + ends + ".");
        }
        if (policy.commit().rows() == 1 || Objects.equals(policy.batch(), 1) || hints.has(Hint.RUNS_ALONE)) {
            return new Choice(SINGLY, null);
        }
        String alone = keeps != null ? keeps : hints.first(Hint.OPAQUE);
        if (alone == null && policy.commit().keepsEarlierRows()) {
            alone = hints.first(Hint.NEEDS_OWN_TRANSACTION);
        }
        if (alone == null && !batching.possible()) {
            alone = batching.obstacle();
        }
        if (alone != null && !batching.equals(Batching.POINTLESS)) {
            return new Choice(SINGLY, "Calls go one at a time, because " + alone + ".");
        }
        return new Choice(batching.possible() ? BATCHED : SINGLY, null);
    }
}
