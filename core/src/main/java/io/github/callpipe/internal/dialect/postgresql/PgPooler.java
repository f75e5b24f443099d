package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Pooler;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.shared.Resources;
import java.sql.SQLException;
import java.util.ArrayList;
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

    /** A pooler itself keeps the settings that the server reports to the client, and gives each client its own. */
    private static final List<String> POOLERS_OWN =
            List.of("client_encoding", "DateStyle", "TimeZone", "standard_conforming_strings", "application_name");

    /** What a server's connection holds for its session. */
    private record Held(Map<String, String> settings, List<String> statements, boolean tables) {}

    private final Link link;
    private final Object driver;
    private final Set<String> customNames = new TreeSet<>(Set.of(PgStyles.SCRIPTED));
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
        usual = held().settings();
        usual.keySet().removeAll(POOLERS_OWN);
    }

    /** A hook or a script is about to run. */
    void expectSettingsOf(String sql) {
        addCustom(new PgSurvey(List.of(new PgSurvey.Source("", sql))));
    }

    private void addCustom(PgSurvey survey) {
        survey.settings().stream().filter(name -> name.contains(".")).forEach(customNames::add);
    }

    private Held held() throws SQLException {
        Map<String, String> settings = new LinkedHashMap<>();
        List<String> statements = new ArrayList<>();
        List<String> sorts = link.query(
                Resources.fill(
                        PostgresDialect.sql("tidy.sql"),
                        Map.of("names", PgLeftovers.array(customNames), "tables", PgLeftovers.TABLES)),
                row -> {
                    if (row.getString(1).equals("setting")) {
                        settings.put(row.getString(2), row.getString(3));
                    } else if (row.getString(1).equals("statement")) {
                        statements.add(row.getString(2));
                    }
                    return row.getString(1);
                });
        return new Held(settings, statements, sorts.contains("tables"));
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
        return inTransaction(exchange);
    }

    /** Makes an exchange that leaves something on the server's connection, where the end of a transaction will find it. */
    <T extends @Nullable Object> T tidily(Link.Exchange<T> exchange) throws SQLException {
        return link.connection().getAutoCommit() && PgTransactions.isIdle(driver)
                ? inTransaction(exchange)
                : exchange.run();
    }

    private <T extends @Nullable Object> T inTransaction(Link.Exchange<T> exchange) throws SQLException {
        try {
            own(() -> link.execute("BEGIN; " + opening(Set.of())));
            T answer = exchange.run();
            end(true);
            return answer;
        } finally {
            if (!PgTransactions.isIdle(driver) && !link.connection().isClosed()) {
                end(false);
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

    private static String set(String name, String value) {
        return "SELECT pg_catalog.set_config(" + PostgresDialect.string(name) + ", " + PostgresDialect.string(value)
                + ", false); ";
    }

    /** Commits or rolls back, and throws only if that itself fails. */
    void end(boolean commit) throws SQLException {
        if (PgTransactions.isIdle(driver)) {
            return;
        }
        own(() -> link.execute(commit ? "COMMIT AND CHAIN" : "ROLLBACK AND CHAIN"));
        try {
            own(() -> tidy(commit));
        } catch (SQLException e) {
            // The run cannot go on without its settings, and a pooler drops a connection that was left in a
            // transaction.
            LOG.log(System.Logger.Level.DEBUG, "tidying the pooler's connection failed", e);
            link.connection().abort(Runnable::run);
        }
    }

    /** A rollback undoes settings, but not locks and prepared statements. RESET ALL also takes the settings whose names nobody knows. */
    private void tidy(boolean committed) throws SQLException {
        Held held = held();
        StringBuilder sql = new StringBuilder("RESET SESSION AUTHORIZATION; RESET ROLE; RESET ALL; ");
        for (String name : POOLERS_OWN) {
            String value = held.settings().remove(name);
            sql.append(value == null ? "" : set(name, value));
        }
        held.statements()
                .forEach(name -> sql.append("DEALLOCATE ")
                        .append(PostgresDialect.name(name))
                        .append("; "));
        sql.append(held.tables() ? "DISCARD TEMP; " : "");
        usual.forEach((name, value) -> sql.append(set(name, value)));
        link.execute(sql + "SELECT pg_catalog.pg_advisory_unlock_all(); CLOSE ALL; UNLISTEN *; COMMIT");
        if (committed) {
            held.settings().entrySet().removeAll(usual.entrySet());
            carried = held.settings();
            dropped |= held.tables();
        }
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
