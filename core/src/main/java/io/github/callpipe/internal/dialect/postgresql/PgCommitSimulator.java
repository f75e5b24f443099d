package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Simulates, for a dry run, what a commit would do to a transaction's cursors, settings and temporary tables. The
 * server does not say which settings and temporary tables would outlast a commit, so that is inferred from the SQL
 * sources. Either way, the dry run keeps nothing.
 */
final class PgCommitSimulator implements TransactionSupport.SimulatedCommit {
    private record SessionStateItem(String kind, String name, String value) {}

    /** Records whether a script or a hook has changed the session's settings since the transaction began. */
    private static final class ScriptSessionChanges {
        private boolean changedSession;
    }

    private static final Pattern CHANGES_SESSION_SETTING = Pattern.compile(
            "(?is)(?:^|[;\\n/])\\s*+(?:reset\\s|set\\s++(?!local|constraints|transaction))|\\bset_config\\b.*false");

    private final TrackedConnection link;
    private final ScriptSessionChanges scriptChanges;
    private final PgLeftoverStateSql leftovers;
    private final String stateQuery;
    private final List<SessionStateItem> stateAtBegin;

    PgCommitSimulator(TrackedConnection link) throws SQLException {
        this.link = link;
        this.scriptChanges = link.cachedServerFact(ScriptSessionChanges.class, ScriptSessionChanges::new);
        scriptChanges.changedSession = false;
        this.leftovers = PgLeftoverStateSql.of(link);
        Set<String> names = new LinkedHashSet<>(leftovers.mentionedSettings);
        names.addAll(leftovers.settableSettings);
        // These cannot be set once a transaction is under way.
        names.removeAll(Set.of("transaction_isolation", "transaction_read_only", "transaction_deferrable"));
        this.stateQuery =
                "SELECT 'setting', name, coalesce(pg_catalog.current_setting(name, true), '') FROM pg_catalog.unnest("
                        + PgLeftoverStateSql.textArrayLiteral(names) + ") name"
                        + " UNION ALL SELECT 'cursor', name, '' FROM pg_catalog.pg_cursor() WHERE NOT is_holdable AND name <> ''"
                        + " UNION ALL SELECT 'table', relname, '' FROM pg_catalog.pg_class WHERE pg_catalog.pg_my_temp_schema() <> 0"
                        + " AND relnamespace = pg_catalog.pg_my_temp_schema() AND relkind IN ('r', 'p')";
        this.stateAtBegin = readState();
    }

    /**
     * Returns SQL that runs a commit's checks after each row of a batch, and ends the batch as soon as {@link #commit}
     * has something to clean up.
     */
    static PgBatchBlock.RowBoundarySql rowBoundarySql(TrackedConnection link) throws SQLException {
        String checks = PgTransactions.deferredChecksSql(link) + "; ";
        PgLeftoverStateSql leftovers = PgLeftoverStateSql.of(link);
        // Nothing shows whether a table with ON COMMIT DELETE ROWS has received rows, so with such a table each row
        // ends its batch.
        String emptied = leftovers.survey.emptiesTablesAtCommit()
                ? ", CASE WHEN pg_catalog.pg_my_temp_schema() <> 0 THEN turn END"
                : "";
        return new PgBatchBlock.RowBoundarySql() {
            @Override
            public String commitChecks() {
                return checks;
            }

            @Override
            public String watchedExpressions() {
                return " || pg_catalog.concat(" + leftovers.allStateSql() + emptied + ")";
            }
        };
    }

    /** Records whether a statement of a script or a hook, which is about to run, changes the session's settings. */
    static void trackUserStatement(TrackedConnection link, String sql) throws SQLException {
        link.cachedServerFact(ScriptSessionChanges.class, ScriptSessionChanges::new).changedSession |=
                CHANGES_SESSION_SETTING.matcher(sql).find();
    }

    private List<SessionStateItem> readState() throws SQLException {
        return link.query(
                stateQuery, row -> new SessionStateItem(row.getString(1), row.getString(2), row.getString(3)));
    }

    @Override
    public void commit(RoutineHints routineHints) throws SQLException {
        new PgTransactions().checkDeferredConstraints(link);
        List<SessionStateItem> after = readState();
        PgSessionEffectScanner survey = leftovers.survey;
        StringBuilder sql = new StringBuilder();
        for (SessionStateItem sessionStateItem : after) {
            String name = PostgresDialect.quoteName(sessionStateItem.name());
            boolean isNew = !stateAtBegin.contains(sessionStateItem);
            if (sessionStateItem.kind().equals("cursor") && isNew) {
                sql.append("CLOSE ").append(name).append("; ");
            } else if (sessionStateItem.kind().equals("table")
                    && survey.createsTableWithOnCommit(sessionStateItem.name(), "delete")) {
                sql.append("TRUNCATE pg_temp.").append(name).append(" CASCADE; ");
            } else if (sessionStateItem.kind().equals("table")
                    && isNew
                    && (survey.createsTableWithOnCommit(sessionStateItem.name(), "drop")
                            || routineHints.has(RoutineHint.DROPS_TEMP_TABLE_ON_COMMIT))) {
                sql.append("DROP TABLE IF EXISTS pg_temp.").append(name).append(" CASCADE; ");
            }
        }
        // The settings are restored in reverse order, because the role is last in the list and may lack the privilege
        // to set the others.
        for (int i = stateAtBegin.size() - 1; i >= 0 && !scriptChanges.changedSession; i--) {
            SessionStateItem old = stateAtBegin.get(i);
            if (old.kind().equals("setting") && !after.contains(old) && !survey.setsOnlyForSession(old.name())) {
                sql.append("SELECT pg_catalog.set_config(")
                        .append(PostgresDialect.stringLiteral(old.name()))
                        .append(", ")
                        .append(PostgresDialect.stringLiteral(old.value()))
                        .append(", true); ");
            }
        }
        if (!sql.isEmpty()) {
            link.execute(sql.toString());
        }
    }
}
