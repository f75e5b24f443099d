package io.github.callpipe.internal.engine.policy;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.job.CommitAndFailureSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The transaction rules that hold for a whole run, and their consequences.
 *
 * @param inCallersTransaction whether the run is inside the caller's transaction
 * @param recordsKeysOnly whether the run records keys with its work, and has no journal in which to note that a call has
 *     started
 * @param clientCommitReason why Callpipe itself must make every commit of a write, or null
 * @param checksColumns whether a result may contain a column that the output cannot take
 */
public record TransactionRules(
        CommitAndFailureSettings policy,
        boolean inCallersTransaction,
        boolean hasRejects,
        boolean recordsKeysOnly,
        TransactionSupport database,
        @Nullable MessageText clientCommitReason,
        boolean checksColumns) {
    public TransactionRules(
            CommitAndFailureSettings commitAndFailureSettings,
            boolean inCallers,
            boolean hasRejects,
            boolean keyed,
            TransactionSupport database) {
        this(commitAndFailureSettings, inCallers, hasRejects, keyed, database, null, false);
    }

    /** Returns a copy with the checks that are known only once the outputs are known. */
    public TransactionRules withChecks(@Nullable MessageText ofCommits, boolean ofColumns) {
        return new TransactionRules(
                policy, inCallersTransaction, hasRejects, recordsKeysOnly, database, ofCommits, ofColumns);
    }

    /**
     * Returns why the server may not commit a row's writes before Callpipe has seen the row's result, or null.
     *
     * @param withColumns false if the server's loop already stops by itself at a call that returns a result set
     */
    @Nullable
    Object obstacleToServerCommit(RoutineHints routineHints, boolean withColumns) {
        if (clientCommitReason != null) {
            return clientCommitReason;
        } else if (withColumns && checksColumns) {
            return "each result's columns must be checked against the output before its row is committed";
        }
        return routineHints.firstEvidence(RoutineHint.CONVERTS_RESULTS);
    }

    /** Returns whether the run's transactions are savepoints inside a transaction that the run may not end. */
    public boolean isNested() {
        return inCallersTransaction || policy.dryRun();
    }

    /** Returns whether a failure leaves all earlier rows committed, as auto-commit would. */
    public boolean keepsEarlierRows() {
        return policy.commit().keepsEarlierRows();
    }

    /**
     * Returns whether Callpipe itself chooses which rows share a transaction, in which case that choice must not make
     * any row fail.
     */
    public boolean choosesTransactionBoundaries() {
        return keepsEarlierRows() && !isNested();
    }

    /** Returns whether the earlier rows of a transaction may still be committed after one of its rows has failed. */
    boolean canCommitAfterRowFailure() {
        return keepsEarlierRows() || hasRejects;
    }

    /** Returns whether a failing call is rolled back alone. Otherwise the whole transaction is rolled back. */
    public boolean isolatesRows() {
        return canCommitAfterRowFailure() || policy.onError().hasRetryRule();
    }

    /** Returns whether the run relies on being able to roll back work after its call has ended. */
    public boolean needsRollback() {
        return isNested() || recordsKeysOnly || !keepsEarlierRows();
    }

    /**
     * Returns why the run relies on rollback, as a phrase such as "in a dry run", with the settings that would have to
     * be removed.
     */
    public MessageText rollbackReason() {
        String words = policy.dryRun()
                ? "in a dry run"
                : inCallersTransaction
                        ? "inside the caller's transaction"
                        : recordsKeysOnly
                                ? "where keys are recorded"
                                : keepsEarlierRows() ? "under a checkpoint" : "where rows must share a transaction";
        List<Remedy> remedies = new ArrayList<>();
        if (policy.dryRun()) {
            remedies.add(Setting.DRY_RUN.remove("run it for real"));
        }
        if (!keepsEarlierRows()) {
            remedies.add(
                    Setting.COMMIT.remove("commit as it goes", policy.commit().settingValue()));
        }
        return MessageText.of(words, inCallersTransaction ? List.of() : remedies);
    }

    /** Returns the exception that refuses a job whose work might survive a rollback. */
    public CallpipeException rollbackGuaranteeError(String because) {
        return JobErrors.of(
                CallpipeException.Code.NEEDS_ROLLBACK,
                "Callpipe cannot keep its promise ",
                rollbackReason(),
                ", because " + because + ".");
    }

    public ErrorRules errorRules() {
        return new ErrorRules(policy.onError(), database);
    }

    public TransactionSupport.FailureCause classifyFailure(Failure failure) {
        return failure.sqlState().equals(Failure.INVALID_TERMINATION_STATE) && failure.vendorCode() == 0
                ? TransactionSupport.FailureCause.NEEDS_AUTO_COMMIT
                : database.classify(failure);
    }
}
