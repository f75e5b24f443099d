package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.shared.Clock;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a JDBC connection. Every exchange with the server passes through this class, so that it can be counted, timed
 * and cancelled.
 */
public final class Link {
    private static final int VALID_SECONDS = 5;

    public interface Work {
        void run() throws SQLException;
    }

    public interface Exchange<T extends @Nullable Object> {
        T run() throws SQLException;
    }

    public interface RowReader<T extends @Nullable Object> {
        T read(ResultSet row) throws SQLException;
    }

    /**
     * Identifies the server session that a driver is using.
     *
     * @param holder the driver's object for the session, which is needed because another server, or a restarted
     *     server, may assign the same id
     */
    public record ServerSession(String id, @Nullable Object holder) {}

    /** Reads the current session from the driver, without a round trip. */
    public interface SessionReader {
        /** @return null if this driver does not reveal its session */
        @Nullable
        ServerSession read(Connection driversOwn);
    }

    final boolean releasesSavepoints;
    private final String counting;
private final Clock clock;
    private volatile Connection connection;
    private @Nullable Exchange<Connection> another;
    private int replacements;
    private final List<Statement> kept = new ArrayList<>();
    private final AtomicLong pulse = new AtomicLong();
    private final Map<Class<?>, Object> learned = new HashMap<>();
    private final Map<Class<?>, Object> states = new HashMap<>();
    private volatile @Nullable Statement running;
    private volatile @Nullable Work meanwhile;
    private @Nullable Work first;
    private @Nullable Pooler pooler;
    private @Nullable Answers answers;
    private volatile boolean torn;
    private long roundTrips;
    private SessionReader sessions = driversOwn -> null;
    private @Nullable ServerSession session;
    private boolean sessionLost;

    /** Wraps a connection for a few queries outside any job. */
    public Link(Connection connection) {
        this(connection, (link, hints, autoCommit) -> TransactionGuard.NONE, Clock.SYSTEM);
    }

    public Link(Connection connection, Transactions rules, Clock clock) {
this.clock = clock;
        this.connection = connection;
        this.releasesSavepoints = rules.releasesSavepoints();
        this.counting = rules.counting();
    }

    public Clock clock() {
return clock;
}

public Connection connection() {
        return connection;
    }

    /** Switches to a new connection, and discards all state that belonged to the previous connection. */
    public void replace(Connection fresh) {
        connection = fresh;
        replacements++;
        kept.clear();
        learned.clear();
states.clear();
answers = answers == null ? null : new Answers();
        running = null;
        meanwhile = null;
        first = null;
        pooler = null;
        torn = false;
        session = null;
        sessionLost = false;
    }

    /**
     * From now on, treats the connection as lost if the driver silently switches to another server session. The new
     * session would lack the settings, the locks and the transaction, and could not tell the outcome of a commit.
     */
    public void holdToSession(@Nullable SessionReader reader) throws SQLException {
        if (reader != null) {
            sessions = reader;
            session = currentSession();
        }
    }

    /**
     * Returns the server's id for the session, as the driver knew it on connecting. Returns null if the driver did not
     * know the id, or if a pooler made it up.
     */
    public @Nullable String sessionId() {
        return session == null || pooler != null ? null : session.id();
    }

    /** A pool's wrapper may hide a failover wrapper, which unwraps to the connection that it is currently using. */
    private @Nullable ServerSession currentSession() throws SQLException {
        Connection own = Reflected.driversOwn(connection);
        ServerSession found = sessions.read(own);
        return found != null ? found : sessions.read(own.unwrap(Connection.class));
    }

    /**
     * If the driver has replaced the original session, this also drops the new session, which rolls back whatever the
     * driver replayed there.
     */
    private boolean hasLostSession() {
        try {
            if (session != null && !torn && !connection.isClosed() && !session.equals(currentSession())) {
                sessionLost = true;
                tear();
                connection.abort(Runnable::run);
                // A driver with failover would react to the aborted connection by failing over again.
                connection.close();
            }
        } catch (SQLException e) {
            tear();
        }
        return sessionLost;
    }

    private static SQLException lostSession(@Nullable SQLException cause) {
        return new SQLException("the driver lost the server's session, and opened another by itself", "08006", cause);
    }

    /**
     * Sets the way to open another connection, which is used to find out what became of this connection's work after it
     * has ended.
     */
    public void mayOpen(@Nullable Exchange<Connection> opening) {
        another = opening;
    }

    /** @return null if no other connection can be opened */
    public @Nullable Connection openAnother() throws SQLException {
        return another == null ? null : another.run();
    }

    public int replacements() {
        return replacements;
    }

    /** Registers a statement that is reused for many calls, so that {@link #closeStatements} closes it. */
    public <T extends Statement> T keep(T statement) {
        kept.add(statement);
        return statement;
    }

    /** Unregisters a statement that has been closed early. */
    public void forget(Statement statement) {
        kept.remove(statement);
    }

    /**
     * Returns a fact that a dialect needs about the server. The fact is loaded once, and cached until
     * {@link #closeStatements}.
     */
    public <T> T learn(Class<T> subject, Exchange<T> question) throws SQLException {
        Object known = learned.get(subject);
        if (known == null) {
            known = question.run();
            learned.put(subject, known);
        }
        return subject.cast(known);
    }

    /** Runs the work, during which {@link #remember} uses this cache. */
    public <T extends @Nullable Object> T remembering(Answers known, Exchange<T> work) throws SQLException {
        Answers before = answers;
        answers = known;
        try {
            return work.run();
        } finally {
            answers = before;
        }
    }

    /**
     * Caches a value that is the same for all runs of a job. The value must not be modified, and must not refer to the
     * connection.
     */
    public <T> T remember(Object question, Exchange<T> asking) throws SQLException {
        return answers == null ? asking.run() : answers.to(question, asking);
    }

    /** Must be called just before the routines of that name are read and cached. */
    public void stamp(String name, CatalogReader database) throws SQLException {
        if (answers != null) {
            answers.stamp(name, database);
        }
    }

    /** Returns state that a dialect keeps for the lifetime of the connection, and creates it on first use. */
    public <T> T state(Class<T> subject, Supplier<T> first) {
        return subject.cast(states.computeIfAbsent(subject, key -> first.get()));
    }

    /** Returns null if the connection goes directly to the server. */
    public @Nullable Pooler pooler() {
        return pooler;
    }

    public void goThrough(@Nullable Pooler found) {
        pooler = found;
    }

    /** Sets the work that {@link #tend} runs while a response is awaited. Null clears it. */
    public void meanwhile(@Nullable Work work) {
        meanwhile = work;
    }

    /** Another thread calls this method every few milliseconds. */
    public void tend() throws SQLException {
        Work work = meanwhile;
        if (work != null) {
            work.run();
        }
    }

    public void closeStatements() throws SQLException {
        learned.clear();
        for (Statement statement : kept) {
            statement.close();
        }
        kept.clear();
    }

    /** Makes a round trip, such as a commit, that begins no transaction and that {@link #cancel} cannot interrupt. */
    public void send(Work work) throws SQLException {
        roundTrip(null, () -> {
            work.run();
            return true;
        });
    }

    /** Calls a driver method that {@link #cancel} cannot interrupt. */
    public <T extends @Nullable Object> T ask(Exchange<T> exchange) throws SQLException {
        return lent(null, exchange);
    }

    /** Sets work that must be sent before the next statement, whichever that is. Null clears it. */
    public void first(@Nullable Work work) {
        first = work;
    }

    private <T extends @Nullable Object> T lent(@Nullable Statement statement, Exchange<T> exchange)
            throws SQLException {
        Work due = first;
        if (due != null) {
            first = null;
            due.run();
        }
        return pooler == null ? roundTrip(statement, exchange) : pooler.around(() -> roundTrip(statement, exchange));
    }

    private <T extends @Nullable Object> T roundTrip(@Nullable Statement statement, Exchange<T> exchange)
            throws SQLException {
        running = statement;
        roundTrips++;
        // The driver may also have reconnected during a call that bypassed this class.
        if (hasLostSession()) {
            throw lostSession(null);
        }
        T answer = await(exchange);
        if (hasLostSession()) {
            throw lostSession(null);
        }
        return answer;
    }

    /** Reads more of a response, which may block until the server sends it. */
    public <T extends @Nullable Object> T await(Exchange<T> exchange) throws SQLException {
        if (torn) {
            throw new SQLException("the connection was given up in the middle of an answer", "08006");
        }
        pulse.incrementAndGet();
        try {
            return exchange.run();
        } catch (SQLException e) {
            throw hasLostSession() ? lostSession(e) : e;
        } catch (VirtualMachineError e) {
            tear();
            throw e;
        } finally {
            pulse.incrementAndGet();
        }
    }

    /**
     * Marks the connection as unusable: the driver may have stopped in the middle of a message, and would wait forever
     * in the next exchange.
     */
    public void tear() {
        torn = true;
    }

    /** Returns whether an exchange was interrupted in such a way that the connection can only be dropped. */
    public boolean isTorn() {
        return torn;
    }

    public boolean execute(PreparedStatement statement) throws SQLException {
        return lent(statement, statement::execute);
    }

    public boolean execute(Statement statement, String sql) throws SQLException {
        return lent(statement, () -> statement.execute(sql));
    }

    public void execute(String sql) throws SQLException {
        try (Statement statement = plainStatement()) {
            execute(statement, sql);
        }
    }

    /** Creates a statement that sends its SQL unchanged, without JDBC escape processing. */
    public Statement plainStatement() throws SQLException {
        Statement statement = connection.createStatement();
        statement.setEscapeProcessing(false);
        return statement;
    }

    public int update(String sql, @Nullable Object... arguments) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(counting + sql)) {
            execute(bind(statement, arguments));
            return statement.getUpdateCount();
        }
    }

    public <T extends @Nullable Object> List<T> query(String sql, RowReader<T> reader, @Nullable Object... arguments)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            execute(bind(statement, arguments));
            return all(statement.getResultSet(), reader);
        }
    }

    /** Returns the first column of the first row, or null if there is no row. */
    public @Nullable String text(String sql, @Nullable Object... arguments) throws SQLException {
        List<@Nullable String> rows = query(sql, row -> row.getString(1), arguments);
        return rows.isEmpty() ? null : rows.get(0);
    }

    /** Reads a result set to its end and closes it. */
    public <T extends @Nullable Object> List<T> all(ResultSet rows, RowReader<T> reader) throws SQLException {
        try (rows) {
            List<T> found = new ArrayList<>();
            while (next(rows)) {
                found.add(reader.read(rows));
            }
            return found;
        }
    }

    public boolean next(ResultSet rows) throws SQLException {
        return await(rows::next);
    }

    public boolean moreResults(Statement statement) throws SQLException {
        return await(statement::getMoreResults);
    }

    private static PreparedStatement bind(PreparedStatement statement, @Nullable Object[] arguments)
            throws SQLException {
        for (int i = 0; i < arguments.length; i++) {
            if (arguments[i] == null) {
                statement.setString(i + 1, null);
            } else {
                statement.setObject(i + 1, arguments[i]);
            }
        }
        return statement;
    }

    /** Cancels the running statement from another thread. This may block for a long time. */
    public void cancel() throws SQLException {
        Statement statement = running;
        if (statement != null) {
            statement.cancel();
        }
    }

    /**
     * Returns a counter that is odd while a response is awaited, and that does not change until the response arrives.
     */
    public long pulse() {
        return pulse.get();
    }

    public long roundTrips() {
        return roundTrips;
    }

    /** Returns whether the session is still alive, which costs a round trip. */
    public boolean answers(int seconds) throws SQLException {
        return !torn && connection.isValid(seconds) && !hasLostSession();
    }

    /**
     * This is the only place that decides whether the connection is broken. The SQLSTATE alone cannot decide, because a
     * routine may raise 08006 for a database link of its own.
     */
    public boolean isBroken(Failure after) {
        try {
            if (!torn && !connection.isClosed() && after.sqlState().startsWith("08")) {
                torn = !await(() -> connection.isValid(VALID_SECONDS));
            }
            return hasLostSession() || torn || connection.isClosed();
        } catch (SQLException | RuntimeException e) {
            // A driver that has abandoned a message would read the rest of it as the next response.
            torn = true;
            return true;
        }
    }
}
