package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.TransactionOutcome;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;

/**
 * Guards a transaction with one savepoint. If the savepoint is gone after the calls, they have ended the transaction.
 */
public final class SavepointGuard implements TransactionGuard {
    private final TrackedConnection link;
    private final boolean alwaysSetsSavepoint;
    private @Nullable Savepoint savepoint;

    /**
     * @param alwaysSetsSavepoint whether a routine might end the transaction, so that the savepoint is always needed in order to
     *     detect that
     */
    public SavepointGuard(TrackedConnection link, boolean alwaysSetsSavepoint) {
        this.link = link;
        this.alwaysSetsSavepoint = alwaysSetsSavepoint;
    }

    @Override
    public void beforeCalls(boolean needed) throws SQLException {
        savepoint = needed || alwaysSetsSavepoint ? Savepoints.set(link) : null;
    }

    @Override
    public TransactionOutcome afterCalls(@Nullable Failure last) throws SQLException {
        try {
            if (savepoint != null) {
                Savepoints.release(link, savepoint);
            }
            return TransactionOutcome.INTACT;
        } catch (SQLException e) {
            return outcomeOfMissingSavepoint(e, last);
        }
    }

    @Override
    public TransactionOutcome rollBackCalls(Failure cause) throws SQLException {
        try {
            if (savepoint != null) {
                Savepoints.rollBackTo(link, savepoint);
            }
            return TransactionOutcome.INTACT;
        } catch (SQLException e) {
            return outcomeOfMissingSavepoint(e, cause);
        }
    }

    private TransactionOutcome outcomeOfMissingSavepoint(SQLException error, @Nullable Failure cause)
            throws SQLException {
        boolean rolledBack = cause != null && cause.sqlState().startsWith("40");
        if (link.isBroken(Failure.of(error)) || !(alwaysSetsSavepoint || rolledBack)) {
            throw error;
        }
        return rolledBack ? TransactionOutcome.ROLLED_BACK : TransactionOutcome.UNKNOWN;
    }
}
