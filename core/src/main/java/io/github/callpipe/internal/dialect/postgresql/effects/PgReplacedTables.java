package io.github.callpipe.internal.dialect.postgresql.effects;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables that a dry run has truncated, dropped or rewritten, which the server's counters do not show. Each of
 * these takes an exclusive lock, and leaves the table with another file than it has after the rollback.
 */
final class PgReplacedTables {
    /**
     * A table whose file the run has replaced. A number of rows is null if the user may not read all rows.
     *
     * @param rowsBefore the rows that the table has without the run
     * @param rowsAfter the rows that it had at the end of the run
     */
    record Replaced(
            long oid,
            String name,
            @Nullable Long rowsBefore,
            @Nullable Long rowsAfter) {}

    private record Table(long oid, String name, String reportedName, long file, boolean isReadable) {}

    private final TrackedConnection link;
    private final List<Long> locked;
    private final Map<Long, Table> atEnd = new HashMap<>();
    private final Map<Long, @Nullable Long> rowsAtEnd = new HashMap<>();

    /** Call this just before the rollback. */
    PgReplacedTables(TrackedConnection link) throws SQLException {
        this.link = link;
        // The condition leaves out the tables that are merely locked, whose catalog row is older than the transaction.
        this.locked = link.query(
                "SELECT DISTINCT relation FROM " + ownLocks("AccessExclusiveLock")
                        + " AND NOT EXISTS (SELECT FROM pg_catalog.pg_class c WHERE c.oid = relation AND pg_catalog.age(c.xmin) > 0)",
                row -> row.getLong(1));
        for (Table table : readLockedTables()) {
            atEnd.put(table.oid(), table);
            rowsAtEnd.put(table.oid(), countRows(table));
        }
    }

    /** Returns the source and the condition of a query for the locks of one mode that this connection holds on tables. */
    static String ownLocks(String mode) {
        return "pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' AND mode = '"
                + mode + "'";
    }

    /** Call this after the rollback. */
    List<Replaced> find() throws SQLException {
        List<Replaced> replaced = new ArrayList<>();
        for (Table before : readLockedTables()) {
            Table after = atEnd.get(before.oid());
            if (after == null) {
                replaced.add(new Replaced(before.oid(), before.reportedName(), countRows(before), 0L));
            } else if (after.file() != before.file()) {
                replaced.add(
                        new Replaced(after.oid(), after.reportedName(), countRows(before), rowsAtEnd.get(after.oid())));
            }
        }
        return replaced;
    }

    private List<Table> readLockedTables() throws SQLException {
        return locked.isEmpty()
                ? List.of()
                : link.query(
                        "SELECT oid, oid::regclass::text, " + PgEffectCounter.REPORTED_NAME + ", relfilenode,"
                                + " relispopulated AND pg_catalog.has_schema_privilege(relnamespace, 'USAGE')"
                                + " AND pg_catalog.has_table_privilege(oid, 'SELECT') AND NOT pg_catalog.row_security_active(oid)"
                                + " FROM " + PgEffectCounter.USER_TABLES + " AND oid = ANY (?::text::oid[])",
                        row -> new Table(
                                row.getLong(1), row.getString(2), row.getString(3), row.getLong(4), row.getBoolean(5)),
                        locked.stream().map(String::valueOf).collect(joining(",", "{", "}")));
    }

    /** The server has quoted the table's name. */
    private @Nullable Long countRows(Table table) throws SQLException {
        return table.isReadable()
                ? link.query("SELECT pg_catalog.count(*) FROM ONLY " + table.name(), row -> row.getLong(1))
                        .get(0)
                : null;
    }
}
