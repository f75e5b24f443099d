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
 * What holds for a whole run, and what follows from it.
 *
 * @param inCallers whether it runs inside the caller's transaction
 * @param keyed whether it records keys with its work, and has no journal in which to note that a call has started
 * @param commitCheck why Callpipe itself must make each commit of a write, or null
 * @param checksColumns whether a result may bring a column that the output cannot take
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

    /** The same rules, once the outputs are known. */
    public RunRules withChecks(@Nullable Text ofCommits, boolean ofColumns) {
        return new RunRules(policy, inCallers, hasRejects, keyed, database, ofCommits, ofColumns);
    }

    /**
     * Why the server may not commit a row that has written before Callpipe has seen it, or null.
     *
     * @param withColumns false where the loop stops for that by itself at a call that gives a result set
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

    /** Whether its transactions are savepoints in one that it may not end. */
    public boolean isNested() {
        return inCallers || policy.dryRun();
    }

    /** Whether a failure leaves every row before it committed, as auto-commit would. */
    public boolean keepsEarlierRows() {
        return policy.commit().keepsEarlierRows();
    }

    /** Whether which rows share a transaction is Callpipe's own choice, so that no row may suffer for it. */
    public boolean choosesTransactions() {
        return keepsEarlierRows() && !isNested();
    }

    /** Whether the earlier rows of a transaction may be committed after one of its rows has failed. */
    boolean outlivesFailure() {
        return keepsEarlierRows() || hasRejects;
    }

    /** Whether a failing call is undone alone. Otherwise it takes the transaction with it. */
    public boolean isolatesRows() {
        return outlivesFailure() || policy.onError().retries();
    }

    /** Whether it depends on undoing work after its call has ended. */
    public boolean needsRollback() {
        return isNested() || keyed || !keepsEarlierRows();
    }

    /** Why it does, in words such as "in a dry run", with the settings that would have to go. */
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

    /** Refuses a job in which something may outlast a rollback. */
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
