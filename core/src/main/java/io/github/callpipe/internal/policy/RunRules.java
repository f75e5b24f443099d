package io.github.callpipe.internal.policy;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The transaction rules that hold for a whole run, and their consequences.
 *
 * @param inCallers whether the run is inside the caller's transaction
 * @param keyed whether the run records keys with its work, and has no journal in which to note that a call has
 *     started
 * @param commitCheck why Callpipe itself must make every commit of a write, or null
 * @param checksColumns whether a result may contain a column that the output cannot take
 */
public record RunRules(
        Policy policy,
        boolean inCallers,
        boolean hasRejects,
        boolean keyed,
        Transactions database,
        @Nullable Text commitCheck,
        boolean checksColumns) {
    public RunRules(Policy policy, boolean inCallers, boolean hasRejects, boolean keyed, Transactions database) {
        this(policy, inCallers, hasRejects, keyed, database, null, false);
    }

    /** Returns a copy with the checks that are known only once the outputs are known. */
    public RunRules withChecks(@Nullable Text ofCommits, boolean ofColumns) {
        return new RunRules(policy, inCallers, hasRejects, keyed, database, ofCommits, ofColumns);
    }

    /**
     * Returns why the server may not commit a row's writes before Callpipe has seen the row's result, or null.
     *
     * @param withColumns false if the server's loop already stops by itself at a call that returns a result set
     */
    @Nullable
    Object checkBeforeCommit(Hints hints, boolean withColumns) {
        if (commitCheck != null) {
            return commitCheck;
        } else if (withColumns && checksColumns) {
            return "each result's columns must be checked against the output before its row is committed";
        }
        return hints.first(Hint.CONVERTS_RESULTS);
    }

    /** Returns whether the run's transactions are savepoints inside a transaction that the run may not end. */
    public boolean isNested() {
        return inCallers || policy.dryRun();
    }

    /** Returns whether a failure leaves all earlier rows committed, as auto-commit would. */
    public boolean keepsEarlierRows() {
        return policy.commit().keepsEarlierRows();
    }

    /**
     * Returns whether Callpipe itself chooses which rows share a transaction, in which case that choice must not make
     * any row fail.
     */
    public boolean choosesTransactions() {
        return keepsEarlierRows() && !isNested();
    }

    /** Returns whether the earlier rows of a transaction may still be committed after one of its rows has failed. */
    boolean outlivesFailure() {
        return keepsEarlierRows() || hasRejects;
    }

    /** Returns whether a failing call is rolled back alone. Otherwise the whole transaction is rolled back. */
    public boolean isolatesRows() {
        return outlivesFailure() || policy.onError().retries();
    }

    /** Returns whether the run relies on being able to roll back work after its call has ended. */
    public boolean needsRollback() {
        return isNested() || keyed || !keepsEarlierRows();
    }

    /**
     * Returns why the run relies on rollback, as a phrase such as "in a dry run", with the settings that would have to
     * be removed.
     */
    public Text rollbackReason() {
        String words = policy.dryRun()
                ? "in a dry run"
                : inCallers
                        ? "inside the caller's transaction"
                        : keyed
                                ? "where keys are recorded"
                                : keepsEarlierRows() ? "under a checkpoint" : "where rows must share a transaction";
        List<Remedy> remedies = new ArrayList<>();
        if (policy.dryRun()) {
            remedies.add(Setting.DRY_RUN.remove("run it for real"));
        }
        if (!keepsEarlierRows()) {
            remedies.add(
                    Setting.COMMIT.remove("commit as it goes", policy.commit().word()));
        }
        return Text.of(words, inCallers ? List.of() : remedies);
    }

    /** Returns the exception that refuses a job whose work might survive a rollback. */
    public CallpipeException cannotKeepPromise(String because) {
        return Problem.of(
                CallpipeException.Code.NEEDS_ROLLBACK,
                "Callpipe cannot keep its promise ",
                rollbackReason(),
                ", because " + because + ".");
    }

    public ErrorRules errors() {
        return new ErrorRules(policy.onError(), database);
    }

    public Transactions.Fault fault(Failure failure) {
        return failure.sqlState().equals(Failure.INVALID_ENDING) && failure.vendorCode() == 0
                ? Transactions.Fault.NEEDS_AUTO_COMMIT
                : database.fault(failure);
    }
}
