package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.dialect.Clock;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Drivers that put a new session of the server under a connection, by themselves. */
class DriverFailoverTest {
    private static final String CALL = "call put --in ~/in.csv --out ~/out.csv --commit 10 --time-zone +09:00";
    private static final JobConnection.ConnectionOptions OPTIONS =
            new JobConnection.ConnectionOptions(null, NoteListener.NONE, new CatalogCache(), Clock.SYSTEM);
    private static final Failure ANY = new Failure("HY000", 0, "");

    @TempDir
    Path folder;

    private final Database database = Database.fresh(
            Engine.MARIADB,
            "CREATE TABLE t (n int, zone text)",
            "CREATE PROCEDURE put(n int) INSERT INTO t VALUES (n, @@time_zone)");
    private Network network;

    @BeforeEach
    void open() throws IOException {
        network = new Network(database.port());
    }

    @AfterEach
    void close() throws IOException {
        network.close();
    }

    private String url(String mode, boolean replays) {
        return database.through(network.port()).jdbcUrl().replace("mariadb://", "mariadb:" + mode + "://")
                + "&transactionReplay=" + replays;
    }

    private Shell shell(String mode, boolean replays) {
        return Shell.on(folder, url(mode, replays)).write("in.csv", Shell.numbers(100));
    }

    private void cut(String message, int occasion, Network.Fate fate) {
        AtomicInteger seen = new AtomicInteger();
        network.decide(sent -> sent.matches("(?s).{5}" + message + ".*") && seen.incrementAndGet() == occasion
                ? fate
                : Network.Fate.PASS);
    }

    @ParameterizedTest
    @CsvSource({"sequential,false", "sequential,true", "loadbalance,false", "loadbalance,true"})
    void aLostCommitIsUnknown(String mode, boolean replays) {
        cut("COMMIT", 3, Network.Fate.CUT_AFTER);
        shell(mode, replays).run(CALL + " --no-checkpoint").exits(1).says("connection was lost", "unknown");
        assertThat(database.value("SELECT count(*), count(DISTINCT n) FROM t")).isEqualTo("30|30");
    }

    @ParameterizedTest
    @CsvSource({"sequential,true,CUT_AFTER", "loadbalance,false,CUT_AFTER", "loadbalance,true,CUT_BEFORE"})
    void aCheckpointSettlesItAndTheSessionIsSetUpAgain(String mode, boolean replays, Network.Fate fate) {
        cut("COMMIT", 5, fate);
        shell(mode, replays)
                .run(CALL + " --checkpoint c --reconnect 20")
                .exits(0)
                .says("Reconnected");
        assertThat(database.rows("SELECT count(*), count(DISTINCT n), zone FROM t GROUP BY zone"))
                .containsExactly("100|100|+09:00");
    }

    /** The caller's own connection has whatever options the caller gave it. */
    @ParameterizedTest
    @CsvSource({"COMMIT,1", "INSERT,0"})
    void whatTheDriverReplaysTakesNoEffect(String lostAnswer, String rows) throws SQLException {
        try (Connection callers = DriverManager.getConnection(url("sequential", true));
                JobConnection connection = JobConnection.ofBorrowedConnection(callers, OPTIONS)) {
            connection.transaction().begin(false);
            connection.link().execute("SELECT * FROM t FOR UPDATE");
            cut(lostAnswer, 1, Network.Fate.CUT_AFTER);
            assertThatThrownBy(() -> {
                        connection.link().execute("INSERT INTO t VALUES (1, '')");
                        connection.transaction().commit();
                    })
                    .hasMessageContaining("opened another by itself");
            assertThat(connection.link().isBroken(ANY)).isTrue();
            assertThat(callers.isClosed()).isTrue();
        }
        assertThat(database.value("SELECT count(*) FROM t FOR UPDATE")).isEqualTo(rows);
    }

    @Test
    void aSilentReconnectBetweenTransactionsIsALoss() throws SQLException {
        try (Connection callers = DriverManager.getConnection(url("sequential", false));
                JobConnection connection = JobConnection.ofBorrowedConnection(callers, OPTIONS)) {
            assertThat(connection.link().sessionId())
                    .isEqualTo(connection.link().queryString("SELECT CONNECTION_ID()"));
            cut("", 1, Network.Fate.CUT_BEFORE);
            assertThat(callers.isValid(5)).isTrue();
            assertThatThrownBy(() -> connection.link().execute("INSERT INTO t VALUES (1, '')"))
                    .hasMessageContaining("opened another by itself");
        }
        assertThat(database.rows("SELECT n FROM t")).isEmpty();
    }

    /** The proxy stands in for Amazon's wrapper, which passes each call on to the connection that it is on now. */
    @Test
    void aWrapperThatChangesItsConnectionHasLostIt() throws SQLException {
        Database postgres = Database.fresh(Engine.POSTGRESQL);
        try (Connection first = postgres.connect();
                Connection second = postgres.connect()) {
            AtomicReference<Connection> current = new AtomicReference<>(first);
            Connection wrapper = (Connection) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {Connection.class}, (self, method, arguments) -> {
                        try {
                            return method.invoke(current.get(), arguments);
                        } catch (InvocationTargetException e) {
                            throw e.getCause();
                        }
                    });
            try (JobConnection connection = JobConnection.ofBorrowedConnection(wrapper, OPTIONS)) {
                Failure failedOver = new Failure("08S02", 0, "");
                assertThat(connection.link().isBroken(failedOver)).isFalse();
                current.set(second);
                assertThat(connection.link().isBroken(failedOver)).isTrue();
                assertThat(second.isClosed()).isTrue();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"25S03", "08007", "08S02"})
    void aRoutineThatRaisesSuchAStateFailsOnlyItsRow(String state) {
        database.run(
                "CREATE PROCEDURE odd(n int) IF n = 2 THEN SIGNAL SQLSTATE '" + state + "'; ELSE CALL put(n); END IF");
        Shell shell = shell("sequential", true);
        for (int batch : new int[] {1, 3}) {
            shell.run("call odd --in ~/in.csv --limit 3 --rejects ~/bad.csv --start-over --batch " + batch)
                    .exits(3);
            assertThat(shell.read("bad.csv")).contains(state);
        }
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "1", "3", "3");
    }
}
