package io.github.callpipe;

import io.github.callpipe.testkit.Sql;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import javax.sql.DataSource;

/**
 * A database for the tests that need no server. Its tables are in memory, its function {@code work(n, fault)} is Java code, its time is a
 * {@link ManualClock}, and a test decides which commits are lost. {@link FakeDialect} calls the function in batches.
 */
final class FakeDatabase {
    static final String PRODUCT = "Fake";

    /** The body of the function. */
    interface Body {
        long call(Connection connection, int n, String fault) throws SQLException;
    }

    /** What happens to one commit. */
    enum CommitFate {
        SUCCEEDS,
        LOST_BEFORE,
        LOST_AFTER
    }

    /** A connection that knows its database. */
    interface Handle extends Connection {
        FakeDatabase database();
    }

    final ManualClock clock = new ManualClock();
    final Sql sql;
    final List<Integer> batchSizes = new ArrayList<>();
    Body body = (connection, n, fault) -> insert(connection, n, false);

    /** Is asked for each commit, by its number from 1. */
    IntFunction<CommitFate> commitFate = number -> CommitFate.SUCCEEDS;

    /** For this long after a lost commit, no connection can be made. */
    Duration outage = Duration.ZERO;

    private final String url = "jdbc:hsqldb:mem:" + UUID.randomUUID() + ";hsqldb.tx=mvcc";
    private Duration downUntil = Duration.ZERO;
    private int commits;

    FakeDatabase() {
        sql = new Sql(url);
        sql.run(
                "CREATE TABLE t (n int, fails_at_commit boolean)",
                "CREATE FUNCTION work(n int, fault varchar(20)) RETURNS bigint RETURN 0");
    }

    /** Returns how many rows the table then has. */
    static long insert(Connection connection, int n, boolean failsAtCommit) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("INSERT INTO t VALUES (" + n + ", " + failsAtCommit + ")");
        }
        return count(connection, "t");
    }

    static long count(Connection connection, String from) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SELECT count(*) FROM " + from)) {
            rows.next();
            return rows.getLong(1);
        }
    }

    List<Integer> stored() {
        return sql.rows("SELECT n FROM t ORDER BY n").stream()
                .map(Integer::valueOf)
                .toList();
    }

    Callpipe callpipe() {
        return Callpipe.on(proxy(DataSource.class, sql.dataSource(), Map.of("getConnection", this::connect)))
                .withClock(clock);
    }

    private Connection connect() throws SQLException {
        if (clock.elapsed().compareTo(downUntil) < 0) {
            throw new SQLException("the server is down", "08001");
        }
        Connection real = DriverManager.getConnection(url);
        return proxy(
                Handle.class,
                real,
                Map.of(
                        "database", () -> this,
                        "getMetaData",
                                () -> proxy(
                                        DatabaseMetaData.class,
                                        real.getMetaData(),
                                        Map.of("getDatabaseProductName", () -> PRODUCT)),
                        "commit", () -> commit(real)));
    }

    static void checkDeferred(Connection connection) throws SQLException {
        if (count(connection, "t WHERE fails_at_commit") > 0) {
            throw new SQLException("a deferred check fails", "23000");
        }
    }

    private Void commit(Connection real) throws SQLException {
        try {
            checkDeferred(real);
        } catch (SQLException e) {
            real.rollback();
            throw e;
        }
        CommitFate fate = commitFate.apply(++commits);
        if (fate != CommitFate.LOST_BEFORE) {
            real.commit();
        }
        if (fate != CommitFate.SUCCEEDS) {
            real.close();
            downUntil = clock.elapsed().plus(outage);
            throw new SQLException("the connection is lost", "08006");
        }
        return null;
    }

    /** Passes each method on to the target, except those that are replaced by name. */
    static <T> T proxy(Class<T> type, Object target, Map<String, Callable<?>> replaced) {
        return type.cast(Proxy.newProxyInstance(
                FakeDatabase.class.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    try {
                        return replaced.containsKey(method.getName())
                                ? replaced.get(method.getName()).call()
                                : method.invoke(target, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
