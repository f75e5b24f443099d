package io.github.callpipe.internal.dialect.jdbc;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.TransactionOutcome;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Guards a transaction on a database that cannot release a savepoint. If the transaction's id has changed after the
 * calls, they have ended the transaction.
 */
public final class TransactionIdGuard implements TransactionGuard {
    private final TrackedConnection link;
    private final TrackedConnection.SqlSupplier<String> transactionIdQuery;
    private @Nullable Savepoint savepoint;
    private @Nullable String idBeforeCalls;

    public TransactionIdGuard(TrackedConnection link, TrackedConnection.SqlSupplier<String> transactionIdQuery) {
        this.link = link;
        this.transactionIdQuery = transactionIdQuery;
    }

    @Override
    public void beforeCalls(boolean needed) throws SQLException {
        // Setting the savepoint also begins the transaction, which has no id until then.
        savepoint = Savepoints.set(link);
        idBeforeCalls = transactionIdQuery.run();
    }

    @Override
    public TransactionOutcome afterCalls(@Nullable Failure last) throws SQLException {
        return Objects.equals(idBeforeCalls, transactionIdQuery.run())
                ? TransactionOutcome.INTACT
                : TransactionOutcome.UNKNOWN;
    }

    @Override
    public TransactionOutcome rollBackCalls(Failure cause) throws SQLException {
        TransactionOutcome transactionOutcome = afterCalls(cause);
        if (transactionOutcome == TransactionOutcome.INTACT) {
            Savepoints.rollBackTo(link, requireNonNull(savepoint));
        }
        return transactionOutcome;
    }
}
