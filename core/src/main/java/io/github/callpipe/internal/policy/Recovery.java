package io.github.callpipe.internal.policy;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.OnError;
import java.util.Set;

/**
 * Says what follows a batch, a row's failure and a refused commit. It only decides; the run loop acts. In each method the
 * first rule that fits wins.
 *
 * <p>A conflict is a deadlock, a lock timeout or a serialization failure. Where Callpipe chose which rows share a
 * transaction, a conflict in company costs no try: the rows go again in smaller batches, or the loser goes alone. Only a
 * row that loses alone, or a transaction whose length the user chose, is replayed against the limit of retries.
 */
public record Recovery(RunRules rules) {
    public enum AfterBatch {
        /** All went well. */
        KEEP,
        /** The last row failed, and the rest is in order: ask {@link #afterFailure}. */
        JUDGE_ROW,
        /** The batch is undone and earlier rows are intact. Send its rows again, more carefully. */
        RESEND,
        /** As RESEND, with the earlier rows of the transaction too. */
        UNDO_AND_RESEND,
        /** A conflict at no known row. Undo, and go on in smaller batches. It costs no try. */
        UNDO_AND_SHRINK,
        /** The last row lost a conflict, perhaps for its company. It gets a batch of its own, after the commit that is due for the rows before it. It costs no try. */
        SEND_ROW_ALONE,
        /** The last row might not have failed alone, so it gets a batch of its own. The rows before it are kept. */
        RETRY_ROW_ALONE,
        /** As SEND_ROW_ALONE, where the server has undone the earlier rows too. */
        UNDO_AND_SEND_ROW_ALONE,
        /** Undo the transaction, pause, and run it again. It costs one try. */
        REPLAY,
        /** Undo the transaction, and run it again without calling the last row, which keeps its failure and is judged when its turn comes again. */
        UNDO_AND_FAIL_ROW,
        /** Undo the transaction, and run it again with a further try for the last row. */
        UNDO_AND_RETRY_ROW,
        /** Only a rollback can tell whether a table was written for good. Undo, and run the rows again. */
        UNDO_TO_PROBE,
        /** The last call rolled back its company. Run the rows again, one call at a time from now on. */
        UNDO_AND_GO_SINGLY,
        /** The last call kept its work. Record that, and go on one call at a time. */
        KEEP_FOR_GOOD,
        /** The last call kept its work, which the run cannot allow. Record it, and end. */
        COMMIT_AND_END,
        /** End: nobody can tell what was kept. */
        END_IN_DOUBT,
        /** End: a call rolled back what the run must keep together. */
        END_ROLLED_BACK,
        /** End: the transaction is lost, and may not be replayed. */
        END_LOST,
        /** End with the last row's failure. */
        END_AT_ROW
    }

    public enum AfterFailure {
        REJECT,
        /** Try the row again after a pause. */
        RETRY,
        /** The step tried to end the transaction, so call it outside one. */
        USE_AUTO_COMMIT,
        /** The run must end at this row. The rows before it are committed first, which may yet show one of them to fail. */
        COMMIT_EARLIER_ROWS,
        END_STOPPED,
        END_CANNOT_UNDO,
        END_STREAK,
        /** End: the error is not the row's fault. */
        END_OF_JOB,
        END_AT_ROW
    }

    public enum AfterRefusedCommit {
        /** A conflict among rows that Callpipe put together: run them again singly, and keep batches small. */
        GO_SINGLY_AND_SHRINK,
        REPLAY,
        /** There was one call, so the failure is its row's. */
        FAIL_ROW,
        /** Run the rows again with a commit each, to find the one at fault. */
        GO_SINGLY,
        /** Run them again with the checks of a commit after each row, to find the one at fault. */
        REPLAY_WITH_CHECKS,
        END_IN_DOUBT,
        END
    }

    public AfterBatch afterBatch(BatchOutcome outcome, Set<Fact> facts) {
        Ending ending = outcome.ending();
        Failure failure = outcome.failure();
        boolean shared = !facts.contains(Fact.ALONE) || rules.needsRollback();
        if (outcome.reached() == 0) {
            return afterWholeBatchFailed(outcome, facts);
        } else if (ending.mayKeepWork()) {
            return afterWorkWasKept(ending, facts);
        } else if (ending == Ending.LOST && shared) {
            return afterConflictAtNoRow(outcome.trouble(), facts);
        } else if (facts.contains(Fact.CAUSED_BY_BATCH) && ending == Ending.INTACT) {
            return AfterBatch.RETRY_ROW_ALONE;
        } else if (failure != null && !facts.contains(Fact.FAILURE_KNOWN) && isConflict(failure, ending)) {
            return afterRowLostConflict(failure, ending, facts);
        } else if (failure != null && ending == Ending.SPOILED && rules.outlivesFailure()) {
            return mayRetry(failure, facts) ? AfterBatch.UNDO_AND_RETRY_ROW : AfterBatch.UNDO_AND_FAIL_ROW;
        } else if (failure != null && ending == Ending.ABORTED) {
            return afterRowAborted(failure, facts);
        } else if (ending == Ending.ROLLED_BACK && shared) {
            return rules.needsRollback() ? AfterBatch.END_ROLLED_BACK : AfterBatch.UNDO_AND_GO_SINGLY;
        } else if (ending == Ending.DOUBTFUL
                && rules.needsRollback()
                && !facts.contains(Fact.PROBED)
                && rules.policy().mayRepeat()) {
            return AfterBatch.UNDO_TO_PROBE;
        }
        return failure == null ? AfterBatch.KEEP : AfterBatch.JUDGE_ROW;
    }

    private AfterBatch afterWholeBatchFailed(BatchOutcome outcome, Set<Fact> facts) {
        Ending ending = outcome.ending();
        if (ending.mayKeepWork()) {
            return AfterBatch.END_IN_DOUBT;
        } else if (ending == Ending.LOST || isConflict(outcome.trouble(), ending)) {
            return afterConflictAtNoRow(outcome.trouble(), facts);
        } else if (ending.isEnded() && rules.isNested()) {
            return AfterBatch.END_LOST;
        }
        return ending == Ending.INTACT ? AfterBatch.RESEND : AfterBatch.UNDO_AND_RESEND;
    }

    private AfterBatch afterConflictAtNoRow(Failure failure, Set<Fact> facts) {
        return rules.choosesTransactions()
                ? AfterBatch.UNDO_AND_SHRINK
                : mayReplay(failure, facts) ? AfterBatch.REPLAY : AfterBatch.END_LOST;
    }

    private AfterBatch afterRowLostConflict(Failure failure, Ending ending, Set<Fact> facts) {
        if (rules.choosesTransactions() && !facts.contains(Fact.ALONE)) {
            return ending == Ending.INTACT && facts.contains(Fact.EARLIER_ROWS)
                    ? AfterBatch.SEND_ROW_ALONE
                    : AfterBatch.UNDO_AND_SEND_ROW_ALONE;
        } else if (mayReplay(failure, facts)) {
            return AfterBatch.REPLAY;
        }
        // The server may have undone the earlier rows too, so they can be kept only by running them again.
        boolean sparesEarlierRows = !rules.isNested()
                && rules.outlivesFailure()
                && (!facts.contains(Fact.EARLIER_ROWS) || rules.policy().mayRepeat());
        return sparesEarlierRows ? AfterBatch.UNDO_AND_FAIL_ROW : AfterBatch.END_AT_ROW;
    }

    /** The earlier rows went with the transaction, so they can be kept only by running them again. */
    private AfterBatch afterRowAborted(Failure failure, Set<Fact> facts) {
        if (rules.inCallers()) {
            return AfterBatch.END_LOST;
        } else if (!facts.contains(Fact.EARLIER_ROWS)) {
            return AfterBatch.JUDGE_ROW;
        } else if (!rules.policy().mayRepeat() || triedToEndTransaction(failure, facts)) {
            return AfterBatch.END_AT_ROW;
        } else if (mayRetry(failure, facts)) {
            return AfterBatch.UNDO_AND_RETRY_ROW;
        }
        return rules.outlivesFailure() ? AfterBatch.UNDO_AND_FAIL_ROW : AfterBatch.END_AT_ROW;
    }

    private AfterBatch afterWorkWasKept(Ending ending, Set<Fact> facts) {
        if (ending == Ending.UNKNOWN && !facts.contains(Fact.ALONE)) {
            return AfterBatch.END_IN_DOUBT;
        } else if (!rules.needsRollback()) {
            return AfterBatch.KEEP_FOR_GOOD;
        }
        // A checkpoint must record work that is there for good, or the next run would do it again.
        boolean recordable = ending == Ending.COMMITTED || (ending == Ending.IRREVERSIBLE && rules.keepsEarlierRows());
        return recordable && !rules.isNested() ? AfterBatch.COMMIT_AND_END : AfterBatch.END_IN_DOUBT;
    }

    public AfterFailure afterFailure(Failure failure, Set<Fact> facts) {
        boolean stopping = facts.contains(Fact.STOP_REQUESTED);
        boolean endsStreak = facts.contains(Fact.ENDS_STREAK);
        boolean commitsFirst = rules.keepsEarlierRows()
                && (facts.contains(Fact.EARLIER_ROWS) || (facts.contains(Fact.HELD_ROWS) && !endsStreak));
        OnError.Action action = rules.errors().action(failure);
        if (stopping && failure.undone()) {
            return AfterFailure.END_STOPPED;
        } else if (triedToEndTransaction(failure, facts)) {
            return !rules.needsRollback() && rules.policy().mayRepeat()
                    ? AfterFailure.USE_AUTO_COMMIT
                    : commitsFirst ? AfterFailure.COMMIT_EARLIER_ROWS : AfterFailure.END_CANNOT_UNDO;
        } else if (mayRetry(failure, facts)) {
            return AfterFailure.RETRY;
        } else if (action != OnError.Action.STOP && !endsStreak && !stopping && facts.contains(Fact.REJECTS_LEFT)) {
            return AfterFailure.REJECT;
        } else if (commitsFirst) {
            return AfterFailure.COMMIT_EARLIER_ROWS;
        }
        return endsStreak
                ? AfterFailure.END_STREAK
                : action == OnError.Action.STOP ? AfterFailure.END_OF_JOB : AfterFailure.END_AT_ROW;
    }

    /**
     * @param calls how many calls the transaction had made
     * @param rejected how many of those had failed
     */
    public AfterRefusedCommit afterRefusedCommit(Failure failure, long calls, long rejected, Set<Fact> facts) {
        boolean conflict = rules.fault(failure) == Transactions.Fault.OF_TIMING;
        if (facts.contains(Fact.IRREVOCABLE) && facts.contains(Fact.EARLIER_ROWS)) {
            return AfterRefusedCommit.END_IN_DOUBT;
        } else if (conflict && calls > 1 && rules.choosesTransactions()) {
            return AfterRefusedCommit.GO_SINGLY_AND_SHRINK;
        } else if (conflict && mayReplay(failure, facts)) {
            return AfterRefusedCommit.REPLAY;
        } else if (calls == 1 && rejected == 0) {
            return AfterRefusedCommit.FAIL_ROW;
        } else if (calls <= 1 || !rules.policy().mayRepeat()) {
            return AfterRefusedCommit.END;
        } else if (rules.keepsEarlierRows()) {
            return AfterRefusedCommit.GO_SINGLY;
        }
        return conflict || facts.contains(Fact.CHECKED)
                ? AfterRefusedCommit.END
                : AfterRefusedCommit.REPLAY_WITH_CHECKS;
    }

    /** Such a row has no failure of its own. */
    public boolean triedToEndTransaction(Failure failure, Set<Fact> facts) {
        return rules.fault(failure) == Transactions.Fault.NEEDS_AUTO_COMMIT
                && !facts.contains(Fact.FAILURE_KNOWN)
                && !facts.contains(Fact.AUTO_COMMIT);
    }

    /** Inside a transaction that is not the run's own, a lock timeout that left it intact concerns only its row. */
    private boolean isConflict(Failure failure, Ending ending) {
        return rules.fault(failure) == Transactions.Fault.OF_TIMING
                && !(rules.isNested()
                        && !ending.isEnded()
                        && !failure.sqlState().startsWith("40"));
    }

    /** A conflict may take the whole transaction with it, so for one a further try means a replay. */
    private boolean mayReplay(Failure failure, Set<Fact> facts) {
        return facts.contains(Fact.TRANSACTION_TRIES_LEFT)
                && !rules.isNested()
                && rules.errors().action(failure) == OnError.Action.RETRY;
    }

    private boolean mayRetry(Failure failure, Set<Fact> facts) {
        return facts.contains(Fact.ROW_TRIES_LEFT)
                && !facts.contains(Fact.FAILURE_KNOWN)
                && failure.undone()
                && rules.isolatesRows()
                && rules.errors().action(failure) == OnError.Action.RETRY;
    }
}
