package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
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
final class PgRehearsal implements Transactions.Rehearsal {
    private record Item(String sort, String name, String value) {}

    /** Records whether a script or a hook has changed the session's settings since the transaction began. */
    private static final class Scripted {
        private boolean changedSession;
    }

    private static final Pattern FOR_SESSION = Pattern.compile(
            "(?is)(?:^|[;\\n/])\\s*+(?:reset\\s|set\\s++(?!local|constraints|transaction))|\\bset_config\\b.*false");

    private final Link link;
    private final Scripted scripted;
    private final PgLeftovers leftovers;
    private final String question;
    private final List<Item> before;

    PgRehearsal(Link link) throws SQLException {
        this.link = link;
        this.scripted = link.learn(Scripted.class, Scripted::new);
        scripted.changedSession = false;
        this.leftovers = PgLeftovers.of(link);
        Set<String> names = new LinkedHashSet<>(leftovers.named);
        names.addAll(leftovers.listed);
        names.removeIf(name -> name.startsWith("transaction_"));
        this.question =
                "SELECT 'setting', name, coalesce(pg_catalog.current_setting(name, true), '') FROM pg_catalog.unnest("
                        + PgLeftovers.array(names) + ") name"
                        + " UNION ALL SELECT 'cursor', name, '' FROM pg_catalog.pg_cursor() WHERE NOT is_holdable AND name <> ''"
                        + " UNION ALL SELECT 'table', relname, '' FROM pg_catalog.pg_class WHERE pg_catalog.pg_my_temp_schema() <> 0"
                        + " AND relnamespace = pg_catalog.pg_my_temp_schema() AND relkind IN ('r', 'p')";
        this.before = items();
    }

    /**
     * Returns SQL that runs a commit's checks after each row of a batch, and ends the batch as soon as {@link #commit}
     * has something to clean up.
     */
    static PgBlock.RowEnd inLoop(Link link) throws SQLException {
        String checks = PgTransactions.deferredChecks(link) + "; ";
        PgLeftovers leftovers = PgLeftovers.of(link);
        // Nothing shows whether a table with ON COMMIT DELETE ROWS has received rows, so with such a table each row
        // ends its batch.
        String emptied = leftovers.survey.emptiesTablesAtCommit()
                ? ", CASE WHEN pg_catalog.pg_my_temp_schema() <> 0 THEN turn END"
                : "";
        return new PgBlock.RowEnd() {
            @Override
            public String check() {
                return checks;
            }

            @Override
            public String watched() {
                return " || pg_catalog.concat(" + leftovers.all() + emptied + ")";
            }
        };
    }

    /** Records whether a statement of a script or a hook, which is about to run, changes the session's settings. */
    static void expect(Link link, String sql) throws SQLException {
        link.learn(Scripted.class, Scripted::new).changedSession |=
                FOR_SESSION.matcher(sql).find();
    }

    private List<Item> items() throws SQLException {
        return link.query(question, row -> new Item(row.getString(1), row.getString(2), row.getString(3)));
    }

    @Override
    public void commit(Hints hints) throws SQLException {
        new PgTransactions().checkDeferred(link);
        List<Item> after = items();
        PgSurvey survey = leftovers.survey;
        StringBuilder sql = new StringBuilder();
        for (Item item : after) {
            String name = PostgresDialect.name(item.name());
            boolean isNew = !before.contains(item);
            if (item.sort().equals("cursor") && isNew) {
                sql.append("CLOSE ").append(name).append("; ");
            } else if (item.sort().equals("table") && survey.makes(item.name(), "delete")) {
                sql.append("TRUNCATE pg_temp.").append(name).append(" CASCADE; ");
            } else if (item.sort().equals("table")
                    && isNew
                    && (survey.makes(item.name(), "drop") || hints.has(Hint.DROPS_AT_COMMIT))) {
                sql.append("DROP TABLE IF EXISTS pg_temp.").append(name).append(" CASCADE; ");
            }
        }
        // The settings are restored in reverse order, because the role is last in the list and may lack the privilege
        // to set the others.
        for (int i = before.size() - 1; i >= 0 && !scripted.changedSession; i--) {
            Item old = before.get(i);
            if (old.sort().equals("setting") && !after.contains(old) && !survey.setsOnlyForSession(old.name())) {
                sql.append("SELECT pg_catalog.set_config(")
                        .append(PostgresDialect.string(old.name()))
                        .append(", ")
                        .append(PostgresDialect.string(old.value()))
                        .append(", true); ");
            }
        }
        if (!sql.isEmpty()) {
            link.execute(sql.toString());
        }
    }
}
