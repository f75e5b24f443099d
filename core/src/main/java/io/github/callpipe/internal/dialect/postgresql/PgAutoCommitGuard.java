package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a call that failed in auto-commit mode had committed something. The call had not if it used only
 * one transaction of its connection, or if no transaction at all was committed meanwhile. Otherwise it may have.
 */
final class PgAutoCommitGuard implements TransactionGuard {
    private static final String NEXT_ID = "pg_catalog.txid_snapshot_xmax(pg_catalog.txid_current_snapshot())";
    private static final String OWN_ID =
            "(SELECT virtualtransaction FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() LIMIT 1)";

    /** This expression returns the connection's current virtual transaction id and the server's next transaction id. */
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
     * Returns whether a call may have committed something.
     *
     * @param state the value of {@link #STATE} before the call
     * @param distance how many transactions later the current one is, if the call started no extra transaction
     */
    static boolean mayHaveCommitted(Link link, String state, int distance) throws SQLException {
        String[] parts = state.split("[/ ]", -1);
        // Behind a pooler, each statement may have run on a different connection.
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
