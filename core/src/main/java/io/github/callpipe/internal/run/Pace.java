package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The way of running. */
enum Pace {
    /** Many calls per round trip. */
    BATCHED,
    /** A call per round trip; under {@code --commit auto}, a transaction each. */
    SINGLY,
    /** A call per round trip, outside any transaction. */
    AUTO_COMMIT;

    /** @param note why the pace is slower than users would expect */
    record Choice(Pace pace, @Nullable String note) {}

    /**
     * Chooses the way of running, or refuses.
     *
     * @param needsRollback the option that depends on undoing work after its call has ended, if there is one
     */
    static Choice choose(
            Policy policy,
            @Nullable String needsRollback,
            Signs signs,
            Batching batching,
            boolean commitNeedsAutoCommit) {
        String keeps = signs.keepsWork();
        if (keeps != null && needsRollback != null) {
            throw Problem.refused(needsRollback + " cannot keep its promise, because " + keeps
                    + ". That works with --commit auto or 1, without --dry-run and --checkpoint.");
        }
        String ends = commitNeedsAutoCommit
                ? signs.first(Sign.NEEDS_AUTO_COMMIT, Sign.COMMITS, Sign.ROLLS_BACK)
                : signs.first(Sign.NEEDS_AUTO_COMMIT);
        if (ends != null) {
            return new Choice(AUTO_COMMIT, "Each call runs alone under auto-commit, because " + ends + ".");
        }
        if (policy.commit().rows() == 1 || Objects.equals(policy.batch(), 1) || signs.has(Sign.RUNS_ALONE)) {
            return new Choice(SINGLY, null);
        }
        String alone = keeps != null ? keeps : signs.first(Sign.OPAQUE);
        if (alone == null && policy.commit().keepsEarlierRows()) {
            alone = signs.first(Sign.NEEDS_OWN_TRANSACTION);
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
