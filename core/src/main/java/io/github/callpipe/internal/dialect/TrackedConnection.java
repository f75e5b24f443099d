package io.github.callpipe.internal.dialect;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a JDBC connection. Every exchange with the server passes through this class, so that it can be counted, timed
 * and cancelled.
 */
public final class TrackedConnection {
    private static final int VALIDATION_TIMEOUT_SECONDS = 5;

    public interface SqlRunnable {
        void run() throws SQLException;
    }

    public interface SqlSupplier<T extends @Nullable Object> {
        T run() throws SQLException;
    }

    public interface ResultRowMapper<T extends @Nullable Object> {
        T read(ResultSet row) throws SQLException;
    }

    /**
     * Identifies the server session that a driver is using.
     *
     * @param driverObject the driver's object for the session, which is needed because another server, or a restarted
     *     server, may assign the same id
     */
    public record ServerSession(String id, @Nullable Object driverObject) {}

    /** Reads the current session from the driver, without a round trip. */
    public interface ServerSessionReader {
        /** @return null if this driver does not reveal its session */
        @Nullable
        ServerSession read(Connection driversOwn);
    }

    final boolean releasesSavepoints;
    private final String updateCountPrefix;
    private final Clock clock;
    private volatile Connection connection;
    private @Nullable SqlSupplier<Connection> connectionOpener;
    private int reconnectCount;
    private final List<Statement> trackedStatements = new ArrayList<>();
    private final List<SqlRunnable> restoreTasks = new ArrayList<>();
    private final AtomicLong activityCounter = new AtomicLong();
    private final Map<Class<?>, Object> serverFacts = new HashMap<>();
    private final Map<Class<?>, Object> dialectStates = new HashMap<>();
    private volatile @Nullable Statement runningStatement;
    private volatile @Nullable SqlRunnable whileWaiting;
    private @Nullable SqlRunnable beforeNextStatement;
    private @Nullable TransactionPooler transactionPooler;
    private @Nullable CatalogCache catalogCache;
    private @Nullable EffectCounter effectCounter;

    /** Holds what the effect counter wants to run after a rollback to each savepoint that is still set. */
    final IdentityHashMap<Savepoint, SqlRunnable> afterRollbackTo = new IdentityHashMap<>();

    private volatile boolean unusable;
    private long roundTrips;
    private ServerSessionReader sessionReader = driversOwn -> null;
    private @Nullable ServerSession session;
    private boolean sessionLost;

    /** Wraps a connection for a few queries outside any job. */
    public TrackedConnection(Connection connection) {
        this(connection, (link, routineHints, autoCommit) -> TransactionGuard.NONE, Clock.SYSTEM);
    }

    public TrackedConnection(Connection connection, TransactionSupport rules, Clock clock) {
        this.clock = clock;
        this.connection = connection;
        this.releasesSavepoints = rules.releasesSavepoints();
        this.updateCountPrefix = rules.updateCountPrefix();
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
        reconnectCount++;
        trackedStatements.clear();
        serverFacts.clear();
        dialectStates.clear();
        catalogCache = catalogCache == null ? null : new CatalogCache();
        runningStatement = null;
        whileWaiting = null;
        beforeNextStatement = null;
        transactionPooler = null;
        unusable = false;
        session = null;
        sessionLost = false;
    }

    /**
     * From now on, treats the connection as lost if the driver silently switches to another server session. The new
     * session would lack the settings, the locks and the transaction, and could not tell the outcome of a commit.
     */
    public void pinToServerSession(@Nullable ServerSessionReader reader) throws SQLException {
        if (reader != null) {
            sessionReader = reader;
            session = currentSession();
        }
    }

    /**
     * Returns the server's id for the session, as the driver knew it on connecting. Returns null if the driver did not
     * know the id, or if a pooler made it up.
     */
    public @Nullable String sessionId() {
        return session == null || transactionPooler != null ? null : session.id();
    }

    /** A pool's wrapper may hide a failover wrapper, which unwraps to the connection that it is currently using. */
    private @Nullable ServerSession currentSession() throws SQLException {
        Connection own = ReflectiveCalls.unwrapDriverConnection(connection);
        ServerSession found = sessionReader.read(own);
        return found != null ? found : sessionReader.read(own.unwrap(Connection.class));
    }

    /**
     * If the driver has replaced the original session, this also drops the new session, which rolls back whatever the
     * driver replayed there.
     */
    private boolean hasLostSession() {
        try {
            if (session != null && !unusable && !connection.isClosed() && !session.equals(currentSession())) {
                sessionLost = true;
                markUnusable();
                connection.abort(Runnable::run);
                // A driver with failover would react to the aborted connection by failing over again.
                connection.close();
            }
        } catch (SQLException e) {
            markUnusable();
        }
        return sessionLost;
    }

    private static SQLException lostSessionError(@Nullable SQLException cause) {
        return new SQLException("the driver lost the server's session, and opened another by itself", "08006", cause);
    }

    /**
     * Sets the way to open another connection, which is used to find out what became of this connection's work after it
     * has ended.
     */
    public void setConnectionOpener(@Nullable SqlSupplier<Connection> opening) {
        connectionOpener = opening;
    }

    /** @return null if no other connection can be opened */
    public @Nullable Connection openAnother() throws SQLException {
        return connectionOpener == null ? null : connectionOpener.run();
    }

    /** Registers work for {@link #restoreStatements}, which stays registered until {@link #closeStatements}. */
    void onRestore(SqlRunnable task) {
        restoreTasks.add(task);
    }

    /**
     * Prepares on a new connection what the plan had prepared on the lost one. This may send queries, so it cannot wait
     * until a row needs it, when a guard is counting that row's transactions.
     */
    public void restoreStatements() throws SQLException {
        for (SqlRunnable task : List.copyOf(restoreTasks)) {
            task.run();
        }
    }

    public int reconnectCount() {
        return reconnectCount;
    }

    /** Registers a statement that is reused for many calls, so that {@link #closeStatements} closes it. */
    public <T extends Statement> T trackStatement(T statement) {
        trackedStatements.add(statement);
        return statement;
    }

    /** Unregisters a statement that has been closed early. */
    public void untrackStatement(Statement statement) {
        trackedStatements.remove(statement);
    }

    /**
     * Returns a fact that a dialect needs about the server. The fact is loaded once, and cached until
     * {@link #closeStatements}.
     */
    public <T> T cachedServerFact(Class<T> subject, SqlSupplier<T> question) throws SQLException {
        Object known = serverFacts.get(subject);
        if (known == null) {
            known = question.run();
            serverFacts.put(subject, known);
        }
        return subject.cast(known);
    }

    /** Runs the work, during which {@link #cachedForJob} uses this cache. */
    public <T extends @Nullable Object> T withCatalogCache(CatalogCache known, SqlSupplier<T> work)
            throws SQLException {
        CatalogCache before = catalogCache;
        catalogCache = known;
        try {
            return work.run();
        } finally {
            catalogCache = before;
        }
    }

    /**
     * Caches a value that is the same for all runs of a job. The value must not be modified, and must not refer to the
     * connection.
     */
    public <T> T cachedForJob(Object question, SqlSupplier<T> asking) throws SQLException {
        return catalogCache == null ? asking.run() : catalogCache.getOrLoad(question, asking);
    }

    /** Must be called just before the routines of that name are read and cached. */
    public void recordRoutineVersion(String name, CatalogReader database) throws SQLException {
        if (catalogCache != null) {
            catalogCache.recordRoutineVersion(name, database);
        }
    }

    /** Returns state that a dialect keeps for the lifetime of the connection, and creates it on first use. */
    public <T> T dialectState(Class<T> subject, Supplier<T> first) {
        return subject.cast(dialectStates.computeIfAbsent(subject, key -> first.get()));
    }

    /** Returns null except during a dry run whose changes are counted. */
    public @Nullable EffectCounter effectCounter() {
        return effectCounter;
    }

    public void setEffectCounter(@Nullable EffectCounter counter) {
        effectCounter = counter;
        afterRollbackTo.clear();
    }

    /** Returns null if the connection goes directly to the server. */
    public @Nullable TransactionPooler pooler() {
        return transactionPooler;
    }

    public void setPooler(@Nullable TransactionPooler found) {
        transactionPooler = found;
    }

    /** Sets the work that {@link #runWhileWaitingTask} runs while a response is awaited. Null clears it. */
    public void whileWaiting(@Nullable SqlRunnable sqlRunnable) {
        whileWaiting = sqlRunnable;
    }

    /** Another thread calls this method every few milliseconds. */
    public void runWhileWaitingTask() throws SQLException {
        SqlRunnable sqlRunnable = whileWaiting;
        if (sqlRunnable != null) {
            sqlRunnable.run();
        }
    }

    public void closeStatements() throws SQLException {
        restoreTasks.clear();
        serverFacts.clear();
        for (Statement statement : trackedStatements) {
            statement.close();
        }
        trackedStatements.clear();
    }

    /** Makes a round trip, such as a commit, that begins no transaction and that {@link #cancel} cannot interrupt. */
    public void sendControlCommand(SqlRunnable sqlRunnable) throws SQLException {
        roundTrip(null, () -> {
            sqlRunnable.run();
            return true;
        });
    }

    /** Calls a driver method that {@link #cancel} cannot interrupt. */
    public <T extends @Nullable Object> T callDriver(SqlSupplier<T> sqlSupplier) throws SQLException {
        return exchangeThroughPooler(null, sqlSupplier);
    }

    /** Sets work that must be sent before the next statement, whichever that is. Null clears it. */
    public void beforeNextStatement(@Nullable SqlRunnable sqlRunnable) {
        beforeNextStatement = sqlRunnable;
    }

    private <T extends @Nullable Object> T exchangeThroughPooler(
            @Nullable Statement statement, SqlSupplier<T> sqlSupplier) throws SQLException {
        SqlRunnable due = beforeNextStatement;
        if (due != null) {
            beforeNextStatement = null;
            due.run();
        }
        return transactionPooler == null
                ? roundTrip(statement, sqlSupplier)
                : transactionPooler.runWithSessionSettings(() -> roundTrip(statement, sqlSupplier));
    }

    private <T extends @Nullable Object> T roundTrip(@Nullable Statement statement, SqlSupplier<T> sqlSupplier)
            throws SQLException {
        runningStatement = statement;
        roundTrips++;
        // The driver may also have reconnected during a call that bypassed this class.
        if (hasLostSession()) {
            throw lostSessionError(null);
        }
        T answer = awaitResponse(sqlSupplier);
        if (hasLostSession()) {
            throw lostSessionError(null);
        }
        return answer;
    }

    /** Reads more of a response, which may block until the server sends it. */
    public <T extends @Nullable Object> T awaitResponse(SqlSupplier<T> sqlSupplier) throws SQLException {
        if (unusable) {
            throw new SQLException("the connection was given up in the middle of an answer", "08006");
        }
        activityCounter.incrementAndGet();
        try {
            return sqlSupplier.run();
        } catch (SQLException e) {
            throw hasLostSession() ? lostSessionError(e) : e;
        } catch (VirtualMachineError e) {
            markUnusable();
            throw e;
        } finally {
            activityCounter.incrementAndGet();
        }
    }

    /**
     * Marks the connection as unusable: the driver may have stopped in the middle of a message, and would wait forever
     * in the next exchange.
     */
    public void markUnusable() {
        unusable = true;
    }

    /** Returns whether an exchange was interrupted in such a way that the connection can only be dropped. */
    public boolean isUnusable() {
        return unusable;
    }

    public boolean execute(PreparedStatement statement) throws SQLException {
        return exchangeThroughPooler(statement, statement::execute);
    }

    public boolean execute(Statement statement, String sql) throws SQLException {
        return exchangeThroughPooler(statement, () -> statement.execute(sql));
    }

    public void execute(String sql) throws SQLException {
        try (Statement statement = createRawStatement()) {
            execute(statement, sql);
        }
    }

    /** Creates a statement that sends its SQL unchanged, without JDBC escape processing. */
    public Statement createRawStatement() throws SQLException {
        Statement statement = connection.createStatement();
        statement.setEscapeProcessing(false);
        return statement;
    }

    public int update(String sql, @Nullable Object... arguments) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(updateCountPrefix + sql)) {
            execute(bind(statement, arguments));
            return statement.getUpdateCount();
        }
    }

    public <T extends @Nullable Object> List<T> query(
            String sql, ResultRowMapper<T> reader, @Nullable Object... arguments) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            execute(bind(statement, arguments));
            return readAllRows(statement.getResultSet(), reader);
        }
    }

    /** Returns the first column of the first row, or null if there is no row. */
    public @Nullable String queryString(String sql, @Nullable Object... arguments) throws SQLException {
        List<@Nullable String> rows = query(sql, row -> row.getString(1), arguments);
        return rows.isEmpty() ? null : rows.get(0);
    }

    /** Reads a result set to its end and closes it. */
    public <T extends @Nullable Object> List<T> readAllRows(ResultSet rows, ResultRowMapper<T> reader)
            throws SQLException {
        try (rows) {
            List<T> found = new ArrayList<>();
            while (next(rows)) {
                found.add(reader.read(rows));
            }
            return found;
        }
    }

    public boolean next(ResultSet rows) throws SQLException {
        return awaitResponse(rows::next);
    }

    public boolean moreResults(Statement statement) throws SQLException {
        return awaitResponse(statement::getMoreResults);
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
        Statement statement = runningStatement;
        if (statement != null) {
            statement.cancel();
        }
    }

    /**
     * Returns a counter that is odd while a response is awaited, and that does not change until the response arrives.
     */
    public long activityCounter() {
        return activityCounter.get();
    }

    public long roundTrips() {
        return roundTrips;
    }

    /** Returns whether the session is still alive, which costs a round trip. */
    public boolean isValid(int seconds) throws SQLException {
        return !unusable && connection.isValid(seconds) && !hasLostSession();
    }

    /**
     * This is the only place that decides whether the connection is broken. The SQLSTATE alone cannot decide, because a
     * routine may raise 08006 for a database link of its own.
     */
    public boolean isBroken(Failure after) {
        try {
            if (!unusable && !connection.isClosed() && after.sqlState().startsWith("08")) {
                unusable = !awaitResponse(() -> connection.isValid(VALIDATION_TIMEOUT_SECONDS));
            }
            return hasLostSession() || unusable || connection.isClosed();
        } catch (SQLException | RuntimeException e) {
            // A driver that has abandoned a message would read the rest of it as the next response.
            unusable = true;
            return true;
        }
    }
}
