package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.Resources;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Pooler;
import io.github.callpipe.internal.dialect.Reflected;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Carries a run's settings and locks from one transaction to the next. After a commit the server's connection is kept a
 * moment longer, by a chained transaction. Whatever is still set then was set for the session: it is noted, and reset.
 */
final class PgPooler implements Pooler {
    private static final System.Logger LOG = System.getLogger(PgPooler.class.getName());

    /** Among the settings, this name stands for the temporary tables. */
    private static final String TABLES = "";

    private final Link link;
    private final Object driver;
    private final Set<String> customNames = new TreeSet<>();
    private final Set<Long> locks = new TreeSet<>();

    /** What the pooler's connections have without the run. */
    private final Map<String, String> usual;

    private Map<String, String> carried = Map.of();
    private boolean dropped;

    /** Whether the exchange under way is this class's own. */
    private boolean busy;

    PgPooler(Link link) throws SQLException {
        this.link = link;
        this.driver = Reflected.driversOwn(link.connection());
        addCustom(PgSurvey.of(link));
        usual = settings();
    }

    /** A hook or a script is about to run. */
    void expectSettingsOf(String sql) {
        addCustom(new PgSurvey(List.of(new PgSurvey.Source("", sql))));
    }

    private void addCustom(PgSurvey survey) {
        survey.settings().stream().filter(name -> name.contains(".")).forEach(customNames::add);
    }

    private Map<String, String> settings() throws SQLException {
        // The role comes last, since it may take away the right to set the others.
        Map<String, String> found = new LinkedHashMap<>();
        link.query(
                Resources.fill(
                        PostgresDialect.sql("tidy.sql"),
                        Map.of("names", PgLeftovers.array(customNames), "tables", PgLeftovers.TABLES)),
                row -> found.put(row.getString(1), row.getString(2)));
        return found;
    }

    @Override
    public <T extends @Nullable Object> T around(Link.Exchange<T> exchange) throws SQLException {
        if (busy || (carried.isEmpty() && locks.isEmpty()) || !PgTransactions.isIdle(driver)) {
            return exchange.run();
        } else if (!link.connection().getAutoCommit()) {
            own(() -> link.execute(opening(locks)));
            return exchange.run();
        } else if (carried.isEmpty()) {
            return exchange.run();
        }
        try {
            own(() -> link.execute("BEGIN; " + opening(Set.of())));
            T answer = exchange.run();
            commit();
            return answer;
        } finally {
            if (!PgTransactions.isIdle(driver) && !link.connection().isClosed()) {
                own(() -> link.execute("ROLLBACK"));
            }
        }
    }

    /** The settings are made for the session, so that the commit shows which still hold. A rollback undoes them. */
    private String opening(Set<Long> keys) {
        StringBuilder sql = new StringBuilder();
        carried.forEach((name, value) -> {
            if (name.startsWith("default_transaction_")) {
                sql.append("SET LOCAL ")
                        .append(name.substring("default_".length()))
                        .append(" = ")
                        .append(PostgresDialect.string(value))
                        .append("; ");
            }
        });
        keys.forEach(key -> sql.append("SELECT pg_catalog.pg_advisory_xact_lock(")
                .append(key)
                .append("); "));
        carried.forEach((name, value) -> sql.append(set(name, value)));
        return sql.toString();
    }

    private static String set(String name, @Nullable String value) {
        return "SELECT pg_catalog.set_config(" + PostgresDialect.string(name) + ", "
                + (value == null ? "NULL" : PostgresDialect.string(value)) + ", false); ";
    }

    /** Throws only if the commit itself fails. */
    void commit() throws SQLException {
        if (PgTransactions.isIdle(driver)) {
            return;
        }
        own(() -> link.execute("COMMIT AND CHAIN"));
        try {
            own(this::tidy);
        } catch (SQLException e) {
            // The run cannot go on without its settings, and a pooler drops a connection that was left in a
            // transaction.
            LOG.log(System.Logger.Level.DEBUG, "tidying the pooler's connection failed", e);
            link.connection().abort(Runnable::run);
        }
    }

    private void tidy() throws SQLException {
        Map<String, String> made = settings();
        boolean hasTables = made.remove(TABLES) != null;
        made.entrySet().removeAll(usual.entrySet());
        carried = made;
        StringBuilder reset = new StringBuilder(made.containsKey("role") ? set("role", usual.get("role")) : "");
        made.keySet().forEach(name -> reset.append(set(name, usual.get(name))));
        dropped |= hasTables;
        link.execute(reset + (hasTables ? "DISCARD TEMP; " : "")
                + "SELECT pg_catalog.pg_advisory_unlock_all(); CLOSE ALL; UNLISTEN *; COMMIT");
    }

    /** From now on each transaction begins by taking this lock. */
    Link.Work hold(long key) {
        locks.add(key);
        return () -> locks.remove(key);
    }

    private void own(Link.Work work) throws SQLException {
        busy = true;
        try {
            work.run();
        } finally {
            busy = false;
        }
    }

    @Override
    public @Nullable String obstacleToAutoCommit() {
        return carried.isEmpty()
                ? null
                : "behind a pooler, " + String.join(", ", carried.keySet())
                        + " can be set only inside a transaction; set that on the role or the routine instead";
    }

    @Override
    public boolean droppedTables() {
        boolean since = dropped;
        dropped = false;
        return since;
    }
}
