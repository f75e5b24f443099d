package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Surrounds the calls of one batch. It rolls them back on request, and reports whether they left the transaction
 * intact.
 */
public interface TransactionGuard {
    /** The state, after the calls, of the transaction that was open before them. */
    enum TransactionOutcome {
        INTACT,
        /** The transaction was rolled back, and nothing was committed. */
        ROLLED_BACK,
        /**
         * The last call's failure aborted the transaction, which is how calls normally fail on this database. Nothing
         * was committed.
         */
        ABORTED,
        /** The server rolled the transaction back, as it does after a deadlock, and a call swallowed that error. */
        LOST,
        /**
         * The transaction is intact, but it touched a table for which only a rollback can show whether the write is
         * permanent.
         */
        DOUBTFUL,
        /**
         * The transaction is intact, but still holds the work that should have been rolled back. Only a full rollback
         * can remove that work.
         */
        SPOILED,
        /** The transaction was committed, including what the last call had done up to that point. */
        COMMITTED,
        /** The transaction is intact, but a table that cannot roll back was written. */
        IRREVERSIBLE,
        /** The transaction was ended, and some work may have been committed. */
        UNKNOWN;

        public boolean maySurviveRollback() {
            return this == COMMITTED || this == IRREVERSIBLE || this == UNKNOWN;
        }

        public boolean isEnded() {
            return this == ROLLED_BACK || this == ABORTED || this == LOST || this == COMMITTED || this == UNKNOWN;
        }
    }

    /** This guard is for auto-commit mode when the step itself reports how far it got. */
    TransactionGuard NONE = noOpGuard(TransactionOutcome.INTACT);

    /** This guard is for auto-commit mode when nothing reports how far a failed step got. */
    TransactionGuard UNKNOWN_AFTER_FAILURE = noOpGuard(TransactionOutcome.UNKNOWN);

    private static TransactionGuard noOpGuard(TransactionOutcome afterFailure) {
        return new TransactionGuard() {
            @Override
            public void beforeCalls(boolean savepoint) {}

            @Override
            public TransactionOutcome afterCalls(@Nullable Failure last) {
                return TransactionOutcome.INTACT;
            }

            @Override
            public TransactionOutcome rollBackCalls(Failure cause) {
                return afterFailure;
            }
        };
    }

    /** @param savepoint whether {@link #rollBackCalls} must preserve earlier work; otherwise a full rollback follows it */
    void beforeCalls(boolean savepoint) throws SQLException;

    /**
     * Says, after {@link #beforeCalls}, that the run does not rely on rolling back work that a failed call means to keep.
     *
     * @param recordCall must run in the transaction that commits such work, so that no later run repeats the call
     */
    default void allowLastingWork(TrackedConnection.SqlRunnable recordCall) {}

    /** @param last the failure that the calls ended with, if any */
    TransactionOutcome afterCalls(@Nullable Failure last) throws SQLException;

    TransactionOutcome rollBackCalls(Failure cause) throws SQLException;

    /** Checks whether the whole transaction can still be rolled back, after {@link #afterCalls} has found it intact. */
    default TransactionOutcome checkReversible() throws SQLException {
        return TransactionOutcome.INTACT;
    }
}
