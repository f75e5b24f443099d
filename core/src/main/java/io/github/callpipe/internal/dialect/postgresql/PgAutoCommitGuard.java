package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a call that failed outside a transaction had committed something. It had not if it took only one
 * transaction of its connection, or if no transaction at all was committed meanwhile. Otherwise it may have.
 */
final class PgAutoCommitGuard implements TransactionGuard {
    private static final String NEXT_ID = "pg_catalog.txid_snapshot_xmax(pg_catalog.txid_current_snapshot())";
    private static final String OWN_ID =
            "(SELECT virtualtransaction FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() LIMIT 1)";

    private final Link link;
    private List<String> before = List.of();

    PgAutoCommitGuard(Link link) {
        this.link = link;
    }

    @Override
    public void open(boolean savepoint) throws SQLException {
        before = link.query("SELECT " + OWN_ID + ", " + NEXT_ID, row -> List.of(row.getString(1), row.getString(2)))
                .get(0);
    }

    @Override
    public Ending close(@Nullable Failure last) {
        return Ending.INTACT;
    }

    @Override
    public Ending undo(Failure cause) throws SQLException {
        String own = before.get(0);
        int slash = own.indexOf('/') + 1;
        // Behind a pooler, the three statements may each have had another connection.
        String afterOne =
                link.pooler() != null ? "" : own.substring(0, slash) + (Long.parseLong(own.substring(slash)) + 2);
        String undone = link.text(
                "SELECT " + OWN_ID + " = ? OR NOT EXISTS (SELECT FROM pg_catalog.generate_series(?::text::bigint, "
                        + NEXT_ID + " - 1) id" + " WHERE pg_catalog.txid_status(id) = 'committed')",
                afterOne,
                before.get(1));
        return "t".equals(undone) ? Ending.INTACT : Ending.COMMITTED;
    }
}
