package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.TransactionOutcome;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a call that failed in auto-commit mode had committed something. The call had not if it used only
 * one transaction of its connection, or if no transaction at all was committed meanwhile. Otherwise it may have.
 */
final class PgAutoCommitGuard implements TransactionGuard {
    private static final String NEXT_TRANSACTION_ID_SQL =
            "pg_catalog.txid_snapshot_xmax(pg_catalog.txid_current_snapshot())";
    private static final String VIRTUAL_TRANSACTION_ID_SQL =
            "(SELECT virtualtransaction FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() LIMIT 1)";

    /** This expression returns the connection's current virtual transaction id and the server's next transaction id. */
    static final String TRANSACTION_STATE_SQL =
            "pg_catalog.concat(" + VIRTUAL_TRANSACTION_ID_SQL + ", ' ', " + NEXT_TRANSACTION_ID_SQL + ")";

    private final TrackedConnection link;
    private String stateBeforeCall = "";

    PgAutoCommitGuard(TrackedConnection link) {
        this.link = link;
    }

    @Override
    public void beforeCalls(boolean savepoint) throws SQLException {
        stateBeforeCall = requireNonNull(link.queryString("SELECT " + TRANSACTION_STATE_SQL));
    }

    @Override
    public TransactionOutcome afterCalls(@Nullable Failure last) {
        return TransactionOutcome.INTACT;
    }

    @Override
    public TransactionOutcome rollBackCalls(Failure cause) throws SQLException {
        return mayHaveCommitted(link, stateBeforeCall, 2) ? TransactionOutcome.COMMITTED : TransactionOutcome.INTACT;
    }

    /**
     * Returns whether a call may have committed something.
     *
     * @param state the value of {@link #TRANSACTION_STATE_SQL} before the call
     * @param distance how many transactions later the current one is, if the call started no extra transaction
     */
    static boolean mayHaveCommitted(TrackedConnection link, String state, int distance) throws SQLException {
        String[] parts = state.split("[/ ]", -1);
        // Behind a pooler, each statement may have run on a different connection.
        String expected = link.pooler() != null ? "" : parts[0] + "/" + (Long.parseLong(parts[1]) + distance);
        return !"t"
                .equals(link.queryString(
                        "SELECT " + VIRTUAL_TRANSACTION_ID_SQL
                                + " = ? OR NOT EXISTS (SELECT FROM pg_catalog.generate_series(?::text::bigint, "
                                + NEXT_TRANSACTION_ID_SQL + " - 1) id WHERE pg_catalog.txid_status(id) = 'committed')",
                        expected,
                        parts[2]));
    }
}
