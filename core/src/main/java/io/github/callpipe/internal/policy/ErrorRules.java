package io.github.callpipe.internal.policy;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.OnError;

/** Decides what a row's failure means for the run. */
public record ErrorRules(OnError chosen, Transactions database) {
    /**
     * This many consecutive rows with the same error of SQLSTATE class 42 indicate a fault of the job, such as a
     * missing table.
     */
    public static final int STREAK = 100;

    public OnError.Action action(Failure failure) {
        OnError.Action action = chosen.of(failure.sqlState(), failure.vendorCode());
        if (action != null) {
            return action;
        } else if (failure.ofValue() || failure.isTimeout()) {
            return OnError.Action.REJECT;
        } else if (database.fault(failure) == Transactions.Fault.OF_TIMING) {
            return OnError.Action.RETRY;
        }
        return database.isOfJob(failure) ? OnError.Action.STOP : OnError.Action.REJECT;
    }

    /** Returns whether only the following rows can show if the row or the job is at fault. */
    public boolean isSuspect(Failure failure) {
        return database.isOfAccess(failure)
                && failure.undone()
                && chosen.of(failure.sqlState(), failure.vendorCode()) == null;
    }

    public static boolean isSame(Failure one, Failure other) {
        return one.sqlState().equals(other.sqlState()) && one.message().equals(other.message());
    }
}
