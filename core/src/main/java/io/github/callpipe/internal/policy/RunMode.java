package io.github.callpipe.internal.policy;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Says how rows are sent to the server, and who commits them. */
public enum RunMode {
    /** One round trip makes many calls, which share a transaction. */
    SHARED,

    /**
     * One round trip makes many calls, each in its own transaction. The first call that writes ends the batch, and
     * Callpipe commits that call.
     */
    UNTIL_WRITE,

    /** One round trip makes many calls, and the server commits each call. */
    COMMIT_EACH,

    /** Works like {@link #COMMIT_EACH}, for a routine that may end transactions itself. */
    ROUTINE_COMMITS,

    /** Each call has its own round trip and, under the automatic commit setting, its own transaction. */
    SINGLY,

    /** Each call has its own round trip, outside any transaction. */
    AUTO_COMMIT;

    /**
     * The mode that was chosen for a run.
     *
     * @param note why the mode is slower than users would expect, or null
     */
    public record Choice(RunMode mode, @Nullable Text note) {}

    public boolean isBatched() {
        return this != SINGLY && this != AUTO_COMMIT;
    }

    /** Returns whether a batch's work is already committed when Callpipe learns of its outcome. */
    public boolean commitsInServer() {
        return this == COMMIT_EACH || this == ROUTINE_COMMITS;
    }

    public boolean separatesRows() {
        return commitsInServer() || this == UNTIL_WRITE;
    }

    /** Returns the mode to use for a batch of a single row. */
    public RunMode forOneRow(RunRules rules) {
        if (this == ROUTINE_COMMITS && rules.database().innerCommitNeedsAutoCommit()) {
            return AUTO_COMMIT;
        }
        return separatesRows() ? SINGLY : this;
    }

    /** Chooses the mode, or refuses the job if no mode can keep the run's guarantees. */
    public static Choice choose(RunRules rules, Hints hints, Batching batching) {
        Policy policy = rules.policy();
        String keeps = hints.keepsWork();
        if (keeps != null && rules.needsRollback()) {
            throw rules.cannotKeepPromise(keeps);
        }
        boolean wantsBatches =
                policy.commit().rows() != 1 && !Objects.equals(policy.batch(), 1) && !hints.has(Hint.RUNS_ALONE);
        if (wantsBatches && batching.carriesInnerCommits() && mayCommitInLoop(rules, hints)) {
            return new Choice(ROUTINE_COMMITS, null);
        }
        String ends = rules.database().innerCommitNeedsAutoCommit()
                ? hints.first(Hint.NEEDS_AUTO_COMMIT, Hint.COMMITS, Hint.ROLLS_BACK)
                : hints.first(Hint.NEEDS_AUTO_COMMIT);
        if (ends != null) {
            return new Choice(AUTO_COMMIT, Text.of("Each call runs alone under auto-commit, because " + ends + "."));
        } else if (!wantsBatches || batching.equals(Batching.POINTLESS)) {
            return new Choice(SINGLY, null);
        }
        boolean separates = batching.commitsEachRow() && rules.choosesTransactions();
        String alone = keeps != null ? keeps : hints.first(Hint.OPAQUE);
        if (alone == null && rules.keepsEarlierRows()) {
            alone = separates
                    ? hints.first(Hint.NEEDS_OWN_STATEMENT)
                    : hints.first(Hint.NEEDS_OWN_STATEMENT, Hint.NEEDS_OWN_TRANSACTION);
        }
        if (alone != null || !batching.possible()) {
            return singly(
                    requireNonNullElse(alone == null ? batching.obstacle() : alone, "they cannot share a round trip"));
        } else if (hints.has(Hint.READS_ONLY) || !rules.choosesTransactions()) {
            return new Choice(separates ? UNTIL_WRITE : SHARED, null);
        }
        // In a shared transaction, only a refused result would force the other calls to be sent again.
        Object check = separates ? rules.checkBeforeCommit(hints, true) : hints.first(Hint.CONVERTS_RESULTS);
        return check != null
                ? singly(check, Setting.COMMIT.set("let rows share transactions, which is faster", "1000"))
                : new Choice(separates ? COMMIT_EACH : SHARED, null);
    }

    private static boolean mayCommitInLoop(RunRules rules, Hints hints) {
        return !rules.needsRollback()
                && hints.first(Hint.COMMITS, Hint.ROLLS_BACK, Hint.OPAQUE) != null
                && hints.first(Hint.NEEDS_AUTO_COMMIT, Hint.WRITES_FOR_GOOD, Hint.NEEDS_OWN_STATEMENT) == null
                && rules.checkBeforeCommit(hints, false) == null;
    }

    private static Choice singly(Object because, Remedy... remedies) {
        return new Choice(SINGLY, Text.of("Calls go one at a time, because ", because, ".", List.of(remedies)));
    }
}
