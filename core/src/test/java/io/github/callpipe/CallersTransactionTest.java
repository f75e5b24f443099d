package io.github.callpipe;

import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** Who ends the transaction of a connection from a data source. */
@Tag("server")
class CallersTransactionTest {
    private static Database puts(Engine engine) {
        return Database.fresh(
                engine,
                "CREATE TABLE t (n int CHECK (n <> 70))",
                engine.pick(
                        "CREATE PROCEDURE put(n int) LANGUAGE sql AS 'INSERT INTO t VALUES (n)'",
                        "CREATE PROCEDURE put(n int) INSERT INTO t VALUES (n)"));
    }

    /** As many applications set their pool up. Setting the schema leaves a transaction open on PostgreSQL. */
    private static HikariDataSource pool(Database database) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(database.jdbcUrl());
        pool.setAutoCommit(false);
        pool.setMaximumPoolSize(1);
        pool.setSchema(database.engine().pick("public", null));
        return pool;
    }

    @ParameterizedTest
    @EnumSource
    void aPlainDataSourceJoinsTheTransactionThatSpringHasForIt(Engine engine) {
        Database database = puts(engine);
        try (HikariDataSource pool = pool(database)) {
            Callpipe callpipe = Callpipe.on(pool);
            TransactionTemplate spring = new TransactionTemplate(new DataSourceTransactionManager(pool));
            spring.executeWithoutResult(transaction -> {
                TestCall.of(callpipe, "put").run(numbers(5));
                assertThat(new JdbcTemplate(pool).queryForObject("SELECT COUNT(*) FROM t", Integer.class))
                        .isEqualTo(5);
                transaction.setRollbackOnly();
            });
            assertThat(database.rows("SELECT n FROM t")).isEmpty();
            spring.executeWithoutResult(
                    transaction -> TestCall.of(callpipe, "put").run(numbers(2)));
            TestCall.of(callpipe, "put").run(numbers(1));
            assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "1", "2");
        }
    }

    @Test
    void aRunTakesOneKindOfKey() {
        Run run = Callpipe.on(io.github.callpipe.Database.at("postgresql://localhost/unused"))
                .newRun(Job.of(Step.call("put")));
        assertThat(failure(() -> run.oncePer("load", "n").idempotencyKey("key", "request")))
                .hasMessageContaining("not both");
    }

    @ParameterizedTest
    @EnumSource
    void springsTransactionIsSpringsToEnd(Engine engine) {
        Database database = puts(engine);
        try (HikariDataSource pool = pool(database)) {
            Callpipe callpipe = Callpipe.on(new TransactionAwareDataSourceProxy(pool));
            TransactionTemplate spring = new TransactionTemplate(new DataSourceTransactionManager(pool));
            JdbcTemplate sql = new JdbcTemplate(pool);
            for (boolean writesFirst : new boolean[] {false, true}) {
                spring.executeWithoutResult(transaction -> {
                    if (writesFirst) {
                        sql.update("INSERT INTO t VALUES (0)");
                    }
                    assertThat(TestCall.of(callpipe, "put").list(numbers(60))).hasSize(60);
                    transaction.setRollbackOnly();
                });
                assertThat(database.rows("SELECT n FROM t")).isEmpty();
            }
            spring.executeWithoutResult(transaction -> {
                assertThat(failure(() -> TestCall.of(callpipe, "put").run(numbers(80))))
                        .hasMessageContaining("in the caller's transaction: rows 1 to 69");
                sql.update("INSERT INTO t VALUES (0)");
                assertThat(database.rows("SELECT n FROM t")).isEmpty();
            });
            assertThat(database.rows("SELECT n FROM t")).hasSize(70);
            TestCall.of(callpipe, "put").run(numbers(5));
            assertThat(database.rows("SELECT n FROM t"))
                    .as("outside a transaction of Spring's")
                    .hasSize(75);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPoolWithoutAutoCommitGetsItsCommits(Engine engine) {
        Database database = puts(engine);
        try (HikariDataSource pool = pool(database)) {
            TestCall.of(Callpipe.on(pool), "put").run(numbers(60));
        }
        assertThat(database.rows("SELECT n FROM t")).hasSize(60);
    }

    @ParameterizedTest
    @EnumSource
    void workInProgressIsNotCommittedWhoeverBeganIt(Engine engine) throws SQLException {
        Database database = puts(engine);
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            Callpipe callpipe = Callpipe.on(new SingleConnectionDataSource(connection, true));
            statement.execute("BEGIN");
            statement.execute("INSERT INTO t VALUES (0)");
            assertThat(failure(() -> TestCall.of(callpipe, "put").run(numbers(3))))
                    .hasMessageContaining("begun by SQL");
            statement.execute("ROLLBACK");
            connection.setAutoCommit(false);
            statement.execute("INSERT INTO t VALUES (0)");
            TestCall.of(callpipe, "put").run(numbers(3));
            connection.rollback();
        }
        assertThat(database.rows("SELECT n FROM t")).isEmpty();
    }

    /** The failure takes the earlier rows of its transaction with it, so its row must not simply be tried again. */
    @ParameterizedTest
    @ValueSource(ints = {1, 10})
    void aLockTimeoutInALongTransactionLosesNoEarlierRow(int batch) throws SQLException {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (n int); CREATE SEQUENCE tries",
                "CREATE PROCEDURE put(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); IF n = 3 AND nextval('tries') = 1 THEN RAISE lock_not_available; END IF; END $$");
        try (Connection connection = database.connect()) {
            connection.setAutoCommit(false);
            assertThat(failure(() -> TestCall.of(Callpipe.on(connection), "put")
                                    .batch(batch)
                                    .commitAtEnd()
                                    .run(numbers(5)))
                            .row())
                    .isEqualTo(3);
            connection.commit();
        }
        assertThat(database.rows("SELECT n FROM t")).isEmpty();
    }
}
