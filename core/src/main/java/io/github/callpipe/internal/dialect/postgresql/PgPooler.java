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
 * Carries a run's settings and locks from one transaction to the next, and leaves each of the server's connections as it
 * was found. A transaction begins by noting what the connection holds. After its end the connection is kept a moment
 * longer, by a chained transaction. Whatever differs then is the run's own: it is undone, and settings are carried on.
 */
final class PgPooler implements Pooler {
    private static final System.Logger LOG = System.getLogger(PgPooler.class.getName());

    /** A pooler itself keeps the settings that the server reports to the client, and gives each client its own. */
    private static final List<String> POOLERS_OWN =
            List.of("client_encoding", "DateStyle", "TimeZone", "standard_conforming_strings", "application_name");

    private static final List<String> ROLES = List.of("session_authorization", "role");

    /** The roles come last, since they may take away the right to make the other settings. */
    private static final Comparator<String> ROLES_LAST =
            Comparator.<String>comparingInt(ROLES::indexOf).thenComparing(Comparator.naturalOrder());

    private static final String OF_TRANSACTIONS = "default_transaction_";

    /** The server reads these as a statement or a transaction begins, which is before a loop could set them. */
    private static final Pattern READ_TOO_EARLY =
            Pattern.compile(OF_TRANSACTIONS + ".*|statement_timeout|transaction_timeout");

    private static final Pattern SETS_FOR_SESSION =
            Pattern.compile("(?i)(?:^|;)\\s*SET\\s+(?:SESSION\\s+)?\"?([\\w.]+)");

    /** Something other than a setting that lasts as long as a session, and the statement that takes it away. */
    private record Thing(String sort, String name, String removal) {}

    /** What a server's connection holds for its session. */
    private static final class Held {
        /** The custom names that were asked for. */
        final Set<String> asked = new HashSet<>();

        final Map<String, String> settings = new HashMap<>();

        /** What the carried settings read as, wherever their values come from. */
        final Map<String, String> values = new HashMap<>();

        final List<Thing> things = new ArrayList<>();
        String process = "";

        boolean has(String sort) {
            return things.stream().anyMatch(thing -> thing.sort().equals(sort));
        }
    }

    /** How the open transaction has the carried settings. */
    private enum Carrying {
        /** So that the commit shows which still hold. A rollback undoes them. */
        FOR_SESSION,
        /** A loop that commits sets them for each of its transactions. */
        BY_LOOP,
        /** The loop has ended, and the transaction that it left open lacks them. */
        NOT_YET,
        LOCALLY
    }

    private final Link link;
    private final Object driver;
    private final Set<String> customNames = new TreeSet<>(Set.of(PgStyles.SCRIPTED));
    private final Set<Long> locks = new TreeSet<>();

    /** A null stands for a setting that the run has reset. */
    private final Map<String, @Nullable String> carried = new TreeMap<>(ROLES_LAST);

    /** What scripts set in this transaction. That is the run's own even if the connection had the same value. */
    private final Set<String> scripted = new HashSet<>();

    /** What the connection held as the open transaction began; null if that was not begun here. */
    private @Nullable Held before;

    private Carrying carrying = Carrying.FOR_SESSION;
    private final PgPoolMode mode = new PgPoolMode();
    private boolean dropped;

    /** Whether the exchange under way is this class's own. */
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

    /** Whether the run's temporary tables and the like were left in place, as the pooler lends a whole session. */
    boolean leavesThings() {
        return mode.isKnownToLendSessions();
    }

    /** A hook or a script is about to run. */
    void expectSettingsOf(String sql) {
        addCustom(new PgSurvey(List.of(new PgSurvey.Source("", sql))));
        SETS_FOR_SESSION.matcher(sql).results().forEach(found -> scripted.add(Words.lower(found.group(1))));
    }

    private void addCustom(PgSurvey survey) {
        survey.settings().stream().filter(name -> name.contains(".")).forEach(customNames::add);
    }

    /** Asks what the connection holds, in one round trip with statements before, which give no rows, and after. */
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

    /** Does what has become due since the open transaction began. One that has failed can only be rolled back. */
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

    /** Makes an exchange that leaves something on the server's connection, where the end of a transaction will find it. */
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
     * Makes an exchange, with auto-commit off, that commits inside and leaves a new transaction open. After an error the
     * pooler takes the connection back at once, so the carried settings are not put on the session. A transaction that is
     * open has them there, and is committed first, as the exchange would do anyway.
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
     * For the exchange of {@link #aroundCommittingLoop}: PL/pgSQL statements that take the locks and put the carried settings on until the
     * transaction ends. One that no longer reads as it did before the loop was changed by a routine, and is left alone.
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

    /** Why a loop that commits could not give its rows the carried settings, or null. */
    @Nullable
    String obstacleToCommittingLoop() {
        String names = carried.keySet().stream()
                .filter(READ_TOO_EARLY.asMatchPredicate())
                .collect(joining(", "));
        return names.isEmpty()
                ? null
                : "behind a pooler, " + names + " cannot be set inside the server's loop; set that on the role instead";
    }

    /** The noting has a transaction of its own, since after a query it is too late to choose an isolation level. */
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

    /** A null resets the setting. */
    private static String setting(String name, @Nullable String value, boolean local) {
        return "pg_catalog.set_config(" + PostgresDialect.string(name) + ", "
                + (value == null ? "NULL" : PostgresDialect.string(value)) + ", " + local + ")";
    }

    private static String block(String statements) {
        return "DO " + PostgresDialect.string("BEGIN " + statements + "END") + "; ";
    }

    /** Commits or rolls back, and throws only if that itself fails. */
    void end(boolean commit) throws SQLException {
        Held found = before;
        before = null;
        String verb = commit ? "COMMIT" : "ROLLBACK";
        try {
            if (PgTransactions.isIdle(driver)) {
                // An error has ended the transaction, and the connection may already be another client's.
                return;
            } else if (found == null) {
                own(() -> link.execute(verb));
                return;
            }
            Held left;
            try {
                left = held(verb + " AND CHAIN; ", "");
            } catch (SQLException e) {
                // A commit that is refused begins no transaction, so one that has failed is the chained one.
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

    /** The run cannot go on without its settings, and a pooler drops a connection that was left in a transaction. */
    private void giveUp(SQLException cause) throws SQLException {
        LOG.log(System.Logger.Level.DEBUG, "tidying the pooler's connection failed", cause);
        link.connection().abort(Runnable::run);
    }

    /** A rollback leaves locks and prepared statements, and all that a loop has committed. */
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
        // Of a custom setting whose name was learned too late, nobody knows whose it is.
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

    /** Where the connection had nothing of the sort, one statement takes all away, whoever owns it. */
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
