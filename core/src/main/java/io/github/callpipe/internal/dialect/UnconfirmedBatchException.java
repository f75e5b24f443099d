package io.github.callpipe.internal.dialect;

import java.sql.SQLException;

/**
 * Signals that a batch may not have behaved like its calls made one at a time, so it must be rolled back and sent
 * again. No row is at fault, so only a batch of several calls may throw this exception.
 */
public final class UnconfirmedBatchException extends SQLException {
    private static final long serialVersionUID = 1L;

    public enum UnconfirmedReason {
        /**
         * The single query that calls a function without side effects for all rows ran into a problem. The thrower uses
         * the loop next time.
         */
        SHORTCUT,
        /**
         * The server-side loop handled the first unreported row differently from running its statements one at a time.
         */
        DIVERGED,
        /**
         * The batch continued past the first row that was not accepted, although that row's failure must not be
         * skipped.
         */
        OVERRUN
    }

    private final UnconfirmedReason unconfirmedReason;

    public UnconfirmedBatchException(UnconfirmedReason unconfirmedReason) {
        super("the batch could not be confirmed", Failure.GENERAL_ERROR_STATE);
        this.unconfirmedReason = unconfirmedReason;
    }

    public UnconfirmedReason reason() {
        return unconfirmedReason;
    }
}
