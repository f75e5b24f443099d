package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionGuard.Ending;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Detects what calls did to the transaction. A savepoint shows whether the transaction was ended, and the session's
 * statement counters show how. The warning of a rollback shows whether a non-transactional table was written.
 */
final class MariaGuard implements TransactionGuard {
    private static final int NO_SAVEPOINT = 1305;
    private static final int NO_SAVEPOINTS = 1178;

    /** With these errors the server itself may roll back the transaction. */
    private static final Set<Integer> ROLLS_BACK = Set.of(1213, 1205, 1020);

    /** Matches the status counters of statements that never commit. */
    private static final Pattern HARMLESS = Pattern.compile(
            "Com_(select|insert.*|replace.*|update.*|delete.*|do|call_procedure|compound_sql|show_.*|stmt_.*|.*_sql|execute_immediate"
                    + "|signal|resignal|get_diagnostics|.*savepoint|rollback|set_option|.*_temporary_table|admin_commands|change_db|ha_.*|empty_query)");

    private final Link link;
    private final Hints hints;
    private final boolean mayEnd;
    private boolean open;

    /** When no savepoint could be set, the count of written rows shows whether there is anything to roll back. */
    private long written;

    MariaGuard(Link link, Hints hints) {
        this.link = link;
        this.hints = hints;
        this.mayEnd = hints.first(Hint.COMMITS, Hint.ROLLS_BACK, Hint.OPAQUE) != null;
    }

    /**
     * Rolls back a failed call for which a server-side loop has set the savepoint.
     *
     * @param counters the statement counters that the loop read before the call
     */
    static Ending undoCallOfLoop(Link link, Hints hints, String counters, Failure cause) throws SQLException {
        MariaStatus.of(link).markAt(counters);
        MariaGuard guard = new MariaGuard(link, hints);
        guard.open = true;
        return guard.undo(cause);
    }

    @Override
    public void open(boolean savepoint) throws SQLException {
        try {
            link.execute("SAVEPOINT callpipe_fence");
            open = true;
        } catch (SQLException e) {
            expectAria(e);
            written = MariaStatus.of(link).rowsWritten();
        }
        MariaStatus.of(link).mark(mayEnd);
    }

    /**
     * Rethrows the error unless it says that savepoints are unsupported. Once a transaction has touched an Aria table,
     * the server allows no further savepoint in it.
     */
    private static void expectAria(SQLException error) throws SQLException {
        if (error.getErrorCode() != NO_SAVEPOINTS) {
            throw error;
        }
    }

    @Override
    public Ending close(@Nullable Failure last) throws SQLException {
        if (!open) {
            return last != null && ROLLS_BACK.contains(last.vendorCode()) ? Ending.ROLLED_BACK : Ending.INTACT;
        }
        try {
            link.execute("RELEASE SAVEPOINT callpipe_fence");
            return Ending.INTACT;
        } catch (SQLException e) {
            return ended(e, last);
        }
    }

    /**
     * A rollback warns of any non-transactional change in the transaction, even if that rollback itself reverts
     * nothing.
     */
    @Override
    public Ending reversible() throws SQLException {
        try {
            if (MariaServer.isMySql(link)) {
                link.execute("SAVEPOINT callpipe_probe");
                return rollBack("ROLLBACK TO callpipe_probe");
            }
            return rollBack("BEGIN NOT ATOMIC SAVEPOINT callpipe_probe; ROLLBACK TO callpipe_probe; END");
        } catch (SQLException e) {
            expectAria(e);
            return hints.has(Hint.WRITES_FOR_GOOD) ? Ending.IRREVERSIBLE : Ending.DOUBTFUL;
        }
    }

    @Override
    public Ending undo(Failure cause) throws SQLException {
        try {
            if (open) {
                return rollBack("ROLLBACK TO callpipe_fence");
            }
            return MariaStatus.of(link).rowsWritten() == written ? close(cause) : Ending.SPOILED;
        } catch (SQLException e) {
            return ended(e, cause);
        }
    }

    private Ending rollBack(String sql) throws SQLException {
        try (Statement statement = link.plainStatement()) {
            link.execute(statement, sql);
            return MariaStatus.of(link).keptWork(statement.getWarnings(), hints) ? Ending.IRREVERSIBLE : Ending.INTACT;
        }
    }

    private Ending ended(SQLException error, @Nullable Failure cause) throws SQLException {
        if (error.getErrorCode() != NO_SAVEPOINT) {
            throw error;
        }
        boolean rolledBack = cause != null && ROLLS_BACK.contains(cause.vendorCode());
        Map<String, Long> ran = mayEnd || !rolledBack ? MariaStatus.of(link).ran() : new HashMap<>();
        rolledBack |= ran.containsKey("Com_rollback");
        ran.keySet().removeIf(HARMLESS.asMatchPredicate());
        // In this case the only START TRANSACTION committed nothing but the empty transaction before the call.
        boolean begunOnly = hints.has(Hint.BEGINS_FIRST) && ran.equals(Map.of("Com_begin", 1L));
        if (begunOnly || (ran.isEmpty() && (rolledBack || !mayEnd))) {
            return hints.has(Hint.WRITES_FOR_GOOD)
                    ? Ending.UNKNOWN
                    : begunOnly || rolledBack ? Ending.ROLLED_BACK : Ending.LOST;
        }
        // An old baseline of the counters also includes the statements of hooks.
        return ran.isEmpty() || rolledBack || !mayEnd ? Ending.UNKNOWN : Ending.COMMITTED;
    }
}
