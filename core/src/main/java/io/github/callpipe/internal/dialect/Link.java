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

/** A connection, through which every exchange with the server passes, so that it can be counted, timed and cancelled. */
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
     * The server's session that a driver is on.
     *
     * @param holder the driver's object for it, since another server, or a restarted one, may give out the same id
     */
    public record ServerSession(String id, @Nullable Object holder) {}

    /** Asks the driver alone, and costs no round trip. */
    public interface SessionReader {
        /** @return null if this driver does not tell */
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

    /** For a few questions, outside any job. */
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

    /** Goes on with another connection, and forgets all that belonged to the last. */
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
     * From now on, the connection counts as lost if its driver puts another of the server's sessions under it. That one
     * lacks the settings, the locks and the transaction, and cannot tell what became of a commit.
     */
    public void holdToSession(@Nullable SessionReader reader) throws SQLException {
        if (reader != null) {
            sessions = reader;
            session = currentSession();
        }
    }

    /** The server's id of the session, as the driver knew it at connecting. Null if it did not, or a pooler made it up. */
    public @Nullable String sessionId() {
        return session == null || pooler != null ? null : session.id();
    }

    /** Behind a pool's wrapper there may be one that fails over, which gives out the connection that it is on now. */
    private @Nullable ServerSession currentSession() throws SQLException {
        Connection own = Reflected.driversOwn(connection);
        ServerSession found = sessions.read(own);
        return found != null ? found : sessions.read(own.unwrap(Connection.class));
    }

    /** Drops a session that the driver has put in place of ours, which undoes whatever it has replayed there. */
    private boolean hasLostSession() {
        try {
            if (session != null && !torn && !connection.isClosed() && !session.equals(currentSession())) {
                sessionLost = true;
                tear();
                connection.abort(Runnable::run);
                // A driver that fails over would take the aborted connection for a reason to do so again.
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

    /** Names the way to a further connection, for asking what became of this one's work once it has ended. */
    public void mayOpen(@Nullable Exchange<Connection> opening) {
        another = opening;
    }

    /** @return null if none can be had */
    public @Nullable Connection openAnother() throws SQLException {
        return another == null ? null : another.run();
    }

    public int replacements() {
        return replacements;
    }

    /** Takes over a statement that is used for many calls, to close it in {@link #closeStatements}. */
    public <T extends Statement> T keep(T statement) {
        kept.add(statement);
        return statement;
    }

    /** Lets go of one that has been closed early. */
    public void forget(Statement statement) {
        kept.remove(statement);
    }

    /** What a dialect has found out about the server, asked once and remembered until {@link #closeStatements}. */
    public <T> T learn(Class<T> subject, Exchange<T> question) throws SQLException {
        Object known = learned.get(subject);
        if (known == null) {
            known = question.run();
            learned.put(subject, known);
        }
        return subject.cast(known);
    }

    /** While the work goes on, {@link #remember} uses these answers. */
    public <T extends @Nullable Object> T remembering(Answers known, Exchange<T> work) throws SQLException {
        Answers before = answers;
        answers = known;
        try {
            return work.run();
        } finally {
            answers = before;
        }
    }

    /** Something that is the same for all runs of a job. The answer must not be changed, or hold on to the connection. */
    public <T> T remember(Object question, Exchange<T> asking) throws SQLException {
        return answers == null ? asking.run() : answers.to(question, asking);
    }

    /** The routines of that name are about to be read, and remembered. */
    public void stamp(String name, CatalogReader database) throws SQLException {
        if (answers != null) {
            answers.stamp(name, database);
        }
    }

    /** What a dialect keeps for as long as the connection lasts. */
    public <T> T state(Class<T> subject, Supplier<T> first) {
        return subject.cast(states.computeIfAbsent(subject, key -> first.get()));
    }

    /** Null for a connection that is the server's own. */
    public @Nullable Pooler pooler() {
        return pooler;
    }

    public void goThrough(@Nullable Pooler found) {
        pooler = found;
    }

    /** Names work for {@link #tend} to do while an answer is awaited; null for none. */
    public void meanwhile(@Nullable Work work) {
        meanwhile = work;
    }

    /** For another thread, every few milliseconds. */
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

    /** A round trip that {@link #cancel} cannot reach and that begins no transaction, such as a commit. */
    public void send(Work work) throws SQLException {
        roundTrip(null, () -> {
            work.run();
            return true;
        });
    }

    /** A question to the driver, which {@link #cancel} cannot reach. */
    public <T extends @Nullable Object> T ask(Exchange<T> exchange) throws SQLException {
        return lent(null, exchange);
    }

    /** Names what must be sent before the next statement, whichever that is; null for nothing. */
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
        // The driver may also have reconnected in a call that did not pass through here.
        if (hasLostSession()) {
            throw lostSession(null);
        }
        T answer = await(exchange);
        if (hasLostSession()) {
            throw lostSession(null);
        }
        return answer;
    }

    /** Reads more of an answer, which may have to wait for the server. */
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

    /** The driver may have stopped in the middle of a message, and would wait for ever on the next. */
    public void tear() {
        torn = true;
    }

    /** Whether an exchange broke off so that the connection can only be dropped. */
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

    /** A statement that sends its text as it is. */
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

    /** The first column of the first row. */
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

    /** For another thread. It can block for long. */
    public void cancel() throws SQLException {
        Statement statement = running;
        if (statement != null) {
            statement.cancel();
        }
    }

    /** Odd while an answer is awaited, and unchanged for as long as it does not come. */
    public long pulse() {
        return pulse.get();
    }

    public long roundTrips() {
        return roundTrips;
    }

    /** Whether the session is still there, which takes a round trip. */
    public boolean answers(int seconds) throws SQLException {
        return !torn && connection.isValid(seconds) && !hasLostSession();
    }

    /** The one place that decides. An SQLSTATE cannot: a routine may raise 08006 for a link of its own. */
    public boolean isBroken(Failure after) {
        try {
            if (!torn && !connection.isClosed() && after.sqlState().startsWith("08")) {
                torn = !await(() -> connection.isValid(VALID_SECONDS));
            }
            return hasLostSession() || torn || connection.isClosed();
        } catch (SQLException | RuntimeException e) {
            // A driver that has given up on a message takes the rest of it for the next answer.
            torn = true;
            return true;
        }
    }
}
