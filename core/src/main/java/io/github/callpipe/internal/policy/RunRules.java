package io.github.callpipe.internal.policy;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.util.ArrayList;
import java.util.List;

/**
 * What holds for a whole run, and what follows from it.
 *
 * @param inCallers whether it runs inside the caller's transaction
 * @param keyed whether it records keys with its work
 */
public record RunRules(Policy policy, boolean inCallers, boolean hasRejects, boolean keyed, Transactions database) {
    /** Whether its transactions are savepoints in one that it may not end. */
    public boolean isNested() {
        return inCallers || policy.dryRun();
    }

    /** Whether a failure leaves every row before it committed, as auto-commit would. */
    public boolean keepsEarlierRows() {
        return policy.commit().keepsEarlierRows();
    }

    /** Whether which rows share a transaction is Callpipe's own choice, so that no row may suffer for it. */
    boolean choosesTransactions() {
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
        return isNested() || keyed || policy.checkpoint() != null || !keepsEarlierRows();
    }

    /** Why it does, in words such as "in a dry run", with the settings that would have to go. */
    public Text rollbackReason() {
        String words = policy.dryRun()
                ? "in a dry run"
                : inCallers
                        ? "inside the caller's transaction"
                        : policy.checkpoint() != null
                                ? "under a checkpoint"
                                : keyed ? "where keys are recorded" : "where rows must share a transaction";
        List<Remedy> remedies = new ArrayList<>();
        if (policy.dryRun()) {
            remedies.add(Setting.DRY_RUN.remove("run it for real"));
        }
        if (policy.checkpoint() != null) {
            remedies.add(Setting.CHECKPOINT.remove("run it without that promise"));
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
