package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;

/**
 * Guards a transaction with one savepoint. If the savepoint is gone after the calls, they have ended the transaction.
 */
public final class SavepointGuard implements TransactionGuard {
    private final Link link;
    private final boolean always;
    private @Nullable Savepoint savepoint;

    /**
     * @param always whether a routine might end the transaction, so that the savepoint is always needed in order to
     *     detect that
     */
    public SavepointGuard(Link link, boolean always) {
        this.link = link;
        this.always = always;
    }

    @Override
    public void open(boolean needed) throws SQLException {
        savepoint = needed || always ? Savepoints.set(link) : null;
    }

    @Override
    public Ending close(@Nullable Failure last) throws SQLException {
        try {
            if (savepoint != null) {
                Savepoints.release(link, savepoint);
            }
            return Ending.INTACT;
        } catch (SQLException e) {
            return ended(e, last);
        }
    }

    @Override
    public Ending undo(Failure cause) throws SQLException {
        try {
            if (savepoint != null) {
                Savepoints.undo(link, savepoint);
            }
            return Ending.INTACT;
        } catch (SQLException e) {
            return ended(e, cause);
        }
    }

    private Ending ended(SQLException error, @Nullable Failure cause) throws SQLException {
        boolean rolledBack = cause != null && cause.sqlState().startsWith("40");
        if (link.isBroken(Failure.of(error)) || !(always || rolledBack)) {
            throw error;
        }
        return rolledBack ? Ending.ROLLED_BACK : Ending.UNKNOWN;
    }
}
