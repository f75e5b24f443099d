package io.github.callpipe.internal.engine.policy;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.job.OnError;

/** Decides what a row's failure means for the run. */
public record ErrorRules(OnError onError, TransactionSupport database) {
    /**
     * This many consecutive rows with the same error of SQLSTATE class 42 indicate a fault of the job, such as a
     * missing table.
     */
    public static final int FAILURE_STREAK_LIMIT = 100;

    public OnError.ErrorAction action(Failure failure) {
        OnError.ErrorAction action = onError.actionFor(failure.sqlState(), failure.vendorCode());
        if (action != null) {
            return action;
        } else if (failure.causedByBadValue() || failure.isTimeout()) {
            return OnError.ErrorAction.REJECT;
        } else if (database.classify(failure) == TransactionSupport.FailureCause.CAUSED_BY_CONTENTION) {
            return OnError.ErrorAction.RETRY;
        }
        return database.isJobWideError(failure) ? OnError.ErrorAction.STOP : OnError.ErrorAction.REJECT;
    }

    /** Returns whether only the following rows can show if the row or the job is at fault. */
    public boolean mayBeJobFault(Failure failure) {
        return database.isSyntaxOrAccessError(failure)
                && failure.rolledBack()
                && onError.actionFor(failure.sqlState(), failure.vendorCode()) == null;
    }

    public static boolean isSameError(Failure one, Failure other) {
        return one.sqlState().equals(other.sqlState()) && one.message().equals(other.message());
    }
}
