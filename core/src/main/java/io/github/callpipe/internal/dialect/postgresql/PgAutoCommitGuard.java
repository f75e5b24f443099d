package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a call that failed outside a transaction had committed something. It had not if it took only one
 * transaction of its connection, or if no transaction at all was committed meanwhile. Otherwise it may have.
 */
final class PgAutoCommitGuard implements TransactionGuard {
    private static final String NEXT_ID = "pg_catalog.txid_snapshot_xmax(pg_catalog.txid_current_snapshot())";
    private static final String OWN_ID =
            "(SELECT virtualtransaction FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() LIMIT 1)";

    /** An expression that gives the connection's current transaction and the server's next id. */
    static final String STATE = "pg_catalog.concat(" + OWN_ID + ", ' ', " + NEXT_ID + ")";

    private final Link link;
    private String before = "";

    PgAutoCommitGuard(Link link) {
        this.link = link;
    }

    @Override
    public void open(boolean savepoint) throws SQLException {
        before = requireNonNull(link.text("SELECT " + STATE));
    }

    @Override
    public Ending close(@Nullable Failure last) {
        return Ending.INTACT;
    }

    @Override
    public Ending undo(Failure cause) throws SQLException {
        return mayHaveCommitted(link, before, 2) ? Ending.COMMITTED : Ending.INTACT;
    }

    /**
     * @param state what {@link #STATE} gave before the call
     * @param distance how many transactions later this one is, if the call took no further one
     */
    static boolean mayHaveCommitted(Link link, String state, int distance) throws SQLException {
        String[] parts = state.split("[/ ]", -1);
        // Behind a pooler, the statements may each have had another connection.
        String expected = link.pooler() != null ? "" : parts[0] + "/" + (Long.parseLong(parts[1]) + distance);
        return !"t"
                .equals(link.text(
                        "SELECT " + OWN_ID
                                + " = ? OR NOT EXISTS (SELECT FROM pg_catalog.generate_series(?::text::bigint, "
                                + NEXT_ID + " - 1) id WHERE pg_catalog.txid_status(id) = 'committed')",
                        expected,
                        parts[2]));
    }
}
