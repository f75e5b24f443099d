package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Pooler;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.postgresql.probe.PgPoolMode;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.shared.Words;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Carries a run's settings and locks from one transaction to the next behind a pooler, and leaves each server
 * connection as it was found. Each transaction begins by taking a snapshot of the session's state. After the
 * transaction ends, a chained transaction holds on to the connection a moment longer. Whatever differs from the
 * snapshot then belongs to the run: it is removed from the connection, and the settings are carried over to the next
 * transaction.
 */
final class PgPooler implements Pooler {
    private static final System.Logger LOG = System.getLogger(PgPooler.class.getName());

    /**
     * A pooler itself tracks the settings that the server reports to the client, and gives each client its own values.
     */
    private static final List<String> POOLERS_OWN =
            List.of("client_encoding", "DateStyle", "TimeZone", "standard_conforming_strings", "application_name");

    private static final List<String> ROLES = List.of("session_authorization", "role");

    /** The roles come last, because they may remove the privilege to change the other settings. */
    private static final Comparator<String> ROLES_LAST =
            Comparator.<String>comparingInt(ROLES::indexOf).thenComparing(Comparator.naturalOrder());

    private static final String OF_TRANSACTIONS = "default_transaction_";

    /**
     * The server reads these settings when a statement or a transaction begins, which is before a loop could set them.
     */
    private static final Pattern READ_TOO_EARLY =
            Pattern.compile(OF_TRANSACTIONS + ".*|statement_timeout|transaction_timeout");

    private static final Pattern SETS_FOR_SESSION =
            Pattern.compile("(?i)(?:^|;)\\s*SET\\s+(?:SESSION\\s+)?\"?([\\w.]+)");

    /** A session-scoped object other than a setting, with the statement that removes it. */
    private record Thing(String sort, String name, String removal) {}

    /** A snapshot of the session state of a server connection. */
    private static final class Held {
        /** These are the names of the custom settings that the snapshot asked for. */
        final Set<String> asked = new HashSet<>();

        final Map<String, String> settings = new HashMap<>();

        /** These are the effective values of the carried settings, wherever the values come from. */
        final Map<String, String> values = new HashMap<>();

        final List<Thing> things = new ArrayList<>();
        String process = "";

        boolean has(String sort) {
            return things.stream().anyMatch(thing -> thing.sort().equals(sort));
        }
    }

    /** The way in which the carried settings are applied to the open transaction. */
    private enum Carrying {
        /**
         * The settings are applied at session level, so that the commit shows which of them still hold. A rollback
         * reverts them.
         */
        FOR_SESSION,
        /** A committing loop applies the settings to each of its transactions. */
        BY_LOOP,
        /** The loop has ended, and the transaction that it left open does not have the settings yet. */
        NOT_YET,
        LOCALLY
    }

    private final Link link;
    private final Object driver;
    private final Set<String> customNames = new TreeSet<>(Set.of(PgStyles.SCRIPTED));
    private final Set<Long> locks = new TreeSet<>();

    /** A null value stands for a setting that the run has reset. */
    private final Map<String, @Nullable String> carried = new TreeMap<>(ROLES_LAST);

    /**
     * These are the settings that scripts have set in this transaction. They belong to the run even if the connection
     * already had the same value.
     */
    private final Set<String> scripted = new HashSet<>();

    /**
     * This is the session's state at the start of the open transaction, or null if this class did not begin that
     * transaction.
     */
    private @Nullable Held before;

    private Carrying carrying = Carrying.FOR_SESSION;
    private final PgPoolMode mode = new PgPoolMode();
    private boolean dropped;

    /** This is true while this class is running its own SQL. */
    private boolean busy;

    PgPooler(Link link) throws SQLException {
        this.link = link;
        this.driver = Reflected.driversOwn(link.connection());
        addCustom(PgSurvey.of(link));
    }

    @Override
    public void mayOpen(Link.Exchange<Connection> another) {
        mode.mayOpen(another);
    }

    /**
     * Returns whether the run's temporary tables and other session objects were left in place, because the pooler works
     * in session mode.
     */
    boolean leavesThings() {
        return mode.isKnownToLendSessions();
    }

    /** Records which settings a hook or a script may change, before it runs. */
    void expectSettingsOf(String sql) {
        addCustom(new PgSurvey(List.of(new PgSurvey.Source("", sql))));
        SETS_FOR_SESSION.matcher(sql).results().forEach(found -> scripted.add(Words.lower(found.group(1))));
    }

    private void addCustom(PgSurvey survey) {
        survey.settings().stream().filter(name -> name.contains(".")).forEach(customNames::add);
    }

    /**
     * Takes a snapshot of the session's state, in one round trip with other statements.
     *
     * @param first statements to run before the query, which must return no rows
     * @param then statements to run after the query
     */
    private Held held(String first, String then) throws SQLException {
        Held held = new Held();
        held.asked.addAll(customNames);
        List<String> names = new ArrayList<>(customNames);
        names.addAll(ROLES);
        String query = Resources.fill(
                PostgresDialect.sql("tidy.sql"), Map.of("names", array(names), "carried", array(carried.keySet())));
        own(() -> {
            try (Statement statement = link.plainStatement()) {
                for (boolean isSet = link.execute(statement, first + query + then); !isSet; ) {
                    isSet = link.moreResults(statement);
                }
                link.all(statement.getResultSet(), row -> {
                    switch (row.getString(1)) {
                        case "setting" -> held.settings.put(row.getString(2), row.getString(3));
                        case "value" -> held.values.put(row.getString(2), row.getString(3));
                        case "process" -> held.process = row.getString(2);
                        default -> held.things.add(new Thing(row.getString(1), row.getString(2), row.getString(3)));
                    }
                    return true;
                });
            }
        });
        held.settings.keySet().removeAll(POOLERS_OWN);
        return held;
    }

    private static String array(Collection<String> names) {
        return names.stream().map(PostgresDialect::string).collect(joining(", ", "ARRAY[", "]::text[]"));
    }

    @Override
    public <T extends @Nullable Object> T around(Link.Exchange<T> exchange) throws SQLException {
        if (busy) {
            return exchange.run();
        } else if (!PgTransactions.isIdle(driver)) {
            catchUp();
            return exchange.run();
        }
        before = null;
        if (!link.connection().getAutoCommit()) {
            begin("", locks, Carrying.FOR_SESSION);
        } else if (!carried.isEmpty()) {
            return inTransaction(exchange);
        }
        return exchange.run();
    }

    /**
     * Does the work that has become due since the open transaction began. A failed transaction is left alone, because
     * it can only be rolled back.
     */
    private void catchUp() throws SQLException {
        Held noted = before;
        if (noted == null
                || (carrying != Carrying.NOT_YET && noted.asked.size() == customNames.size())
                || hasFailed()) {
            return;
        }
        if (noted.asked.size() < customNames.size()) {
            held("", "").settings.forEach((name, value) -> {
                if (customNames.contains(name) && !noted.asked.contains(name)) {
                    noted.settings.putIfAbsent(name, value);
                }
            });
            noted.asked.addAll(customNames);
        }
        if (carrying == Carrying.NOT_YET) {
            carrying = Carrying.LOCALLY;
            if (!carried.isEmpty() || !locks.isEmpty()) {
                own(() -> link.execute(block(restoreSettingsInLoop())));
            }
        }
    }

    private boolean hasFailed() {
        return String.valueOf(Reflected.call(driver, "getTransactionState")).equals("FAILED");
    }

    /**
     * Runs an exchange that leaves something on the server connection. The exchange runs inside a transaction, so that
     * the cleanup at its end finds what was left.
     */
    <T extends @Nullable Object> T tidily(Link.Exchange<T> exchange) throws SQLException {
        return link.connection().getAutoCommit() && PgTransactions.isIdle(driver)
                ? inTransaction(exchange)
                : exchange.run();
    }

    private <T extends @Nullable Object> T inTransaction(Link.Exchange<T> exchange) throws SQLException {
        try {
            begin("BEGIN; ", Set.of(), Carrying.FOR_SESSION);
            T answer = exchange.run();
            end(true);
            return answer;
        } finally {
            if (!PgTransactions.isIdle(driver) && !link.connection().isClosed()) {
                end(false);
            }
        }
    }

    /**
     * Runs an exchange, with auto-commit off, that commits internally and leaves a new transaction open. After an error
     * the pooler takes the connection back at once, so the carried settings are not applied at session level. An open
     * transaction has them at session level, so it is committed first, as the exchange would do anyway.
     */
    <T extends @Nullable Object> T aroundCommittingLoop(Link.Exchange<T> exchange) throws SQLException {
        end(true);
        begin("", locks, Carrying.BY_LOOP);
        try {
            return exchange.run();
        } finally {
            if (carrying == Carrying.BY_LOOP) {
                carrying = Carrying.NOT_YET;
            }
        }
    }

    /**
     * Returns PL/pgSQL for the exchange of {@link #aroundCommittingLoop}, which takes the locks and applies the carried
     * settings until the transaction ends. A setting whose value differs from its value before the loop was changed by
     * a routine, and is left alone.
     */
    String restoreSettingsInLoop() {
        Map<String, String> found = requireNonNull(before).values;
        StringBuilder sql = new StringBuilder();
        locks.forEach(key -> sql.append("PERFORM pg_catalog.pg_advisory_xact_lock(")
                .append(key)
                .append("); "));
        carried.forEach((name, value) -> sql.append("IF COALESCE(pg_catalog.current_setting(")
                .append(PostgresDialect.string(name))
                .append(", true), '') = ")
                .append(PostgresDialect.string(requireNonNull(found.get(name))))
                .append(" THEN PERFORM ")
                .append(setting(name, value, true))
                .append("; END IF; "));
        return sql.toString();
    }

    /** Returns the reason why a committing loop could not give its rows the carried settings, or null if it can. */
    @Nullable
    String obstacleToCommittingLoop() {
        String names = carried.keySet().stream()
                .filter(READ_TOO_EARLY.asMatchPredicate())
                .collect(joining(", "));
        return names.isEmpty()
                ? null
                : "behind a pooler, " + names + " cannot be set inside the server's loop; set that on the role instead";
    }

    /** The snapshot has a transaction of its own, because after a query it is too late to choose an isolation level. */
    private void begin(String first, Set<Long> keys, Carrying how) throws SQLException {
        Map<String, @Nullable String> settings = how == Carrying.FOR_SESSION ? carried : new HashMap<>();
        StringBuilder sql = new StringBuilder("; COMMIT AND CHAIN; ");
        settings.forEach((name, value) -> {
            if (name.startsWith(OF_TRANSACTIONS) && value != null) {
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
        settings.forEach((name, value) -> sql.append(set(name, value)));
        before = null;
        carrying = how;
        Held found = held(first, sql.toString());
        mode.wasLent(found.process);
        before = found;
    }

    private static String set(String name, @Nullable String value) {
        return "SELECT " + setting(name, value, false) + "; ";
    }

    /** A null value resets the setting. */
    private static String setting(String name, @Nullable String value, boolean local) {
        return "pg_catalog.set_config(" + PostgresDialect.string(name) + ", "
                + (value == null ? "NULL" : PostgresDialect.string(value)) + ", " + local + ")";
    }

    private static String block(String statements) {
        return "DO " + PostgresDialect.string("BEGIN " + statements + "END") + "; ";
    }

    /**
     * Commits or rolls back, and then cleans up the connection. It throws only if the commit or rollback itself fails.
     */
    void end(boolean commit) throws SQLException {
        Held found = before;
        before = null;
        String verb = commit ? "COMMIT" : "ROLLBACK";
        try {
            if (PgTransactions.isIdle(driver)) {
                // An error has ended the transaction, and the connection may already belong to another client.
                return;
            } else if (found == null) {
                own(() -> link.execute(verb));
                return;
            }
            Held left;
            try {
                left = held(verb + " AND CHAIN; ", "");
            } catch (SQLException e) {
                // A refused commit begins no transaction. So if the transaction is in the failed state, it is the
                // chained one.
                if (link.isTorn() || link.connection().isClosed() || !hasFailed()) {
                    throw e;
                }
                giveUp(e);
                return;
            }
            try {
                own(() -> tidy(found, left, commit));
            } catch (SQLException e) {
                giveUp(e);
            }
        } finally {
            scripted.clear();
        }
    }

    /**
     * Aborts the connection. The run cannot continue without its settings, and a pooler discards a connection that was
     * left in a transaction.
     */
    private void giveUp(SQLException cause) throws SQLException {
        LOG.log(System.Logger.Level.DEBUG, "tidying the pooler's connection failed", cause);
        link.connection().abort(Runnable::run);
    }

    /**
     * Cleanup is needed after a rollback too, which leaves locks, prepared statements, and everything that a loop has
     * committed.
     */
    private void tidy(Held found, Held left, boolean committed) throws SQLException {
        List<Thing> made = new ArrayList<>(left.things);
        made.removeAll(found.things);
        boolean madeTables = made.stream().anyMatch(thing -> thing.sort().equals("temporary"));
        if (madeTables ? mode.lendsSessions(link) : mode.isKnownToLendSessions()) {
            made.clear();
        }
        Set<String> names = new TreeSet<>(ROLES_LAST);
        names.addAll(found.settings.keySet());
        names.addAll(left.settings.keySet());
        // If a custom setting's name was learned after the snapshot, there is no telling whether the run set it.
        names.removeIf(name -> customNames.contains(name) && !found.asked.contains(name));
        List<String> changed = names.stream()
                .filter(name -> !Objects.equals(found.settings.get(name), left.settings.get(name)))
                .toList();
        boolean changedRole = changed.stream().anyMatch(ROLES::contains);
        StringBuilder sql = new StringBuilder(changedRole ? "RESET SESSION AUTHORIZATION; RESET ROLE; " : "");
        changed.stream()
                .filter(name -> !ROLES.contains(name))
                .forEach(name -> sql.append(set(name, found.settings.get(name))));
        made.stream().map(thing -> removal(thing, found)).distinct().forEach(sql::append);
        if (changedRole) {
            ROLES.forEach(name -> sql.append(set(name, found.settings.get(name))));
        }
        link.execute(sql + "COMMIT");
        dropped |= madeTables && !made.isEmpty();
        names.addAll(carried.keySet());
        names.forEach(name -> carry(name, found.settings.get(name), left.settings.get(name), committed));
    }

    /** If the connection had no object of this kind before, one statement removes them all, whoever owns them. */
    private static String removal(Thing thing, Held found) {
        return switch (thing.sort()) {
            case "lock" ->
                found.has("lock") ? block(thing.removal() + "; ") : "SELECT pg_catalog.pg_advisory_unlock_all(); ";
            case "temporary" ->
                found.has("temporary")
                        ? block(thing.removal() + "; EXCEPTION WHEN insufficient_privilege THEN NULL; ")
                        : "DISCARD TEMP; ";
            default -> thing.removal() + "; ";
        };
    }

    private void carry(String name, @Nullable String found, @Nullable String left, boolean committed) {
        boolean wasPutOn = committed && carrying == Carrying.FOR_SESSION && carried.containsKey(name);
        boolean isScripted = committed && scripted.contains(name);
        if (Objects.equals(left, wasPutOn ? carried.get(name) : found) && !isScripted) {
            return;
        }
        boolean isUsual =
                left == null || name.equals("session_authorization") || (name.equals("role") && left.equals("none"));
        if (isUsual && Objects.equals(left, found)) {
            carried.remove(name);
        } else {
            carried.put(name, left);
        }
    }

    /** Makes each later transaction begin by taking this lock, and returns the action that stops that. */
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
