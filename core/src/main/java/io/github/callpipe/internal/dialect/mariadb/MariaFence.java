package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A savepoint shows whether the transaction was ended, and the session's statement counters show how. They are read
 * only for a routine whose source allows it, since that takes far longer than a call.
 */
final class MariaFence implements Fence {
    private static final int NO_SAVEPOINT = 1305;
    private static final int NO_SAVEPOINTS = 1178;
    private static final int INCOMPLETE_ROLLBACK = 1196;

    /** The errors with which the server itself may roll back. */
    private static final Set<Integer> ROLLS_BACK = Set.of(1213, 1205, 1020);

    /** The counters of statements that never commit. */
    private static final Pattern HARMLESS = Pattern.compile(
            "Com_(select|insert.*|replace.*|update.*|delete.*|do|call_procedure|compound_sql|show_.*|stmt_.*|.*_sql|execute_immediate"
                    + "|signal|resignal|get_diagnostics|.*savepoint|rollback|set_option|.*_temporary_table|admin_commands|change_db|ha_.*|empty_query)");

    private final Link link;
    private final Signs signs;
    private final boolean mayEnd;
    private boolean open;
    private boolean refused;
    private Map<String, Long> before = Map.of();

    MariaFence(Link link, Signs signs) {
        this.link = link;
        this.signs = signs;
        this.mayEnd = signs.first(Sign.COMMITS, Sign.ROLLS_BACK, Sign.OPAQUE) != null;
    }

    @Override
    public void open(boolean savepoint) throws SQLException {
        open = savepoint || !signs.has(Sign.READS_ONLY);
        refused = open && !setSavepoint();
        open &= !refused;
        before = mayEnd ? counters() : Map.of();
    }

    /** @return false if the transaction has touched an Aria table, after which the server allows no savepoint */
    private boolean setSavepoint() throws SQLException {
        try {
            link.execute("SAVEPOINT callpipe_fence");
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != NO_SAVEPOINTS) {
                throw e;
            }
            return false;
        }
    }

    @Override
    public Ending close(@Nullable Failure last) throws SQLException {
        if (!open) {
            return last != null && ROLLS_BACK.contains(last.vendorCode()) ? Ending.ROLLED_BACK : Ending.INTACT;
        }
        try {
            link.execute("RELEASE SAVEPOINT callpipe_fence");
        } catch (SQLException e) {
            return ended(e, last);
        }
        if (!signs.has(Sign.OPAQUE) && !signs.has(Sign.WRITES_FOR_GOOD)) {
            return Ending.INTACT;
        }
        // A rollback warns of anything in the transaction that cannot be undone, even if it undoes nothing itself.
        return setSavepoint() ? rollBack() : signs.has(Sign.WRITES_FOR_GOOD) ? Ending.IRREVERSIBLE : Ending.INTACT;
    }

    @Override
    public Ending undo(Failure cause) throws SQLException {
        try {
            return open ? rollBack() : refused && !signs.has(Sign.READS_ONLY) ? Ending.SPOILED : close(cause);
        } catch (SQLException e) {
            return ended(e, cause);
        }
    }

    private Ending rollBack() throws SQLException {
        try (Statement statement = link.plainStatement()) {
            link.execute(statement, "ROLLBACK TO SAVEPOINT callpipe_fence");
            SQLWarning warning = statement.getWarnings();
            boolean onlyScratch = signs.has(Sign.USES_SCRATCH_TABLE) && !signs.has(Sign.WRITES_FOR_GOOD);
            return warning != null && warning.getErrorCode() == INCOMPLETE_ROLLBACK && !onlyScratch
                    ? Ending.IRREVERSIBLE
                    : Ending.INTACT;
        }
    }

    private Ending ended(SQLException error, @Nullable Failure cause) throws SQLException {
        if (error.getErrorCode() != NO_SAVEPOINT) {
            throw error;
        }
        boolean rolledBack = cause != null && ROLLS_BACK.contains(cause.vendorCode());
        Map<String, Long> ran = new HashMap<>(mayEnd ? counters() : Map.of());
        ran.replaceAll((name, count) -> count - before.getOrDefault(name, 0L));
        ran.values().removeIf(count -> count == 0);
        rolledBack |= ran.containsKey("Com_rollback");
        ran.keySet().removeIf(HARMLESS.asMatchPredicate());
        // All that the one START TRANSACTION committed was the empty transaction before the call.
        boolean begunOnly = signs.has(Sign.BEGINS_FIRST) && ran.equals(Map.of("Com_begin", 1L));
        if (begunOnly || (ran.isEmpty() && rolledBack)) {
            return signs.has(Sign.WRITES_FOR_GOOD) ? Ending.UNKNOWN : Ending.ROLLED_BACK;
        }
        return ran.isEmpty() || rolledBack ? Ending.UNKNOWN : Ending.COMMITTED;
    }

    private Map<String, Long> counters() throws SQLException {
        Map<String, Long> counters = new HashMap<>();
        link.query(
                "SHOW SESSION STATUS WHERE Variable_name LIKE 'Com!_%' ESCAPE '!' AND Value > 0",
                row -> counters.put(row.getString(1), row.getLong(2)));
        return counters;
    }
}
