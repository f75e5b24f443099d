package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.MySql;
import io.github.callpipe.testkit.Network;
import io.github.callpipe.testkit.Recipe;
import io.github.callpipe.testkit.Server;
import io.github.callpipe.testkit.Standby;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A run reconnects, as an ordinary user, to a server that may lack what it has committed. */
class LostCommitsTest {
    private static final String CAUSE = "may lack commits that were acknowledged";

    @TempDir
    Path folder;

    private interface Failover {
        void happen(Network network) throws Exception;
    }

    /** The user can read the routine, since a call of one whose source is hidden may have committed. */
    private static Database withUser(Database database) {
        return database.engine() == Engine.POSTGRESQL
                ? database.run(
                        "CREATE ROLE plain LOGIN", "GRANT ALL ON t TO plain", "GRANT ALL ON SCHEMA public TO plain")
                : database.run(
                        "CREATE USER plain@'127.0.0.1'",
                        "GRANT ALL ON " + database.name() + ".* TO plain@'127.0.0.1'",
                        "GRANT SELECT ON mysql.proc TO plain@'127.0.0.1'");
    }

    /** Rows 1 and 2 are committed. The connection is lost while the run waits for row 3. */
    private Shell.Result run(Database database, String flags, Failover failover) throws Exception {
        try (Network network = new Network(database.port())) {
            Shell shell =
                    Shell.on(folder, database.through(network.port()).url().replaceFirst("//\\w+@", "//plain@"));
            Process process = shell.start("call put --in - --out out.csv --commit 1 --reconnect 20 " + flags);
            try (OutputStream rows = process.getOutputStream()) {
                rows.write("n\n1\n2\n".getBytes(StandardCharsets.UTF_8));
                rows.flush();
                Shell.await(
                        "two rows are committed",
                        () -> database.rows("SELECT n FROM t").size() == 2);
                Shell.await(
                        "the run waits for input",
                        () -> database.rows(
                                                database.engine()
                                                        .pick(
                                                                "SELECT 1 FROM pg_stat_activity WHERE usename = 'plain' AND state = 'idle' AND state_change < now() - interval '0.5 s'",
                                                                "SELECT 1 FROM information_schema.PROCESSLIST WHERE USER = 'plain' AND COMMAND = 'Sleep' AND TIME >= 2"))
                                        .size()
                                == 1);
                // A run that notices the loss at once must not get back to the old server.
                network.decide(message -> Network.Fate.CUT_BEFORE);
                network.cutAll();
                failover.happen(network);
                network.decide(message -> Network.Fate.PASS);
                rows.write("3\n".getBytes(StandardCharsets.UTF_8));
            } catch (Exception | AssertionError e) {
                process.destroyForcibly();
                throw e;
            }
            return shell.finish(process);
        }
    }

    private static void promote(Database standby, Network network) {
        assertThat(standby.value("SELECT pg_promote()")).isEqualTo("t");
        // The log grows past the place of the last commit, which must not pass for having it.
        standby.run("CREATE TABLE filler AS SELECT generate_series(1, 1000)", "SELECT pg_switch_wal()", "CHECKPOINT");
        network.switchTo(standby.port());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--checkpoint c"})
    void aPromotedStandbyThatLaggedStopsTheRun(String flags) throws Exception {
        try (Server primary = new Server(Engine.POSTGRESQL);
                Network replication = new Network(primary.port())) {
            Database database = withUser(Shell.puts(primary, Engine.POSTGRESQL));
            Shell.on(folder, database.url().replace("postgres@", "plain@"))
                    .run("call put --arg n=100 --out ~/none.csv --checkpoint makes-the-tables")
                    .exits(1);
            try (Server second = new Server(new Standby(replication.port()))) {
                Database standby = database.through(second.port());
                replication.decide(message -> Network.Fate.CUT_BEFORE);
                replication.cutAll();
                Shell.Result result = run(database, flags, network -> promote(standby, network))
                        .exits(1);
                assertThat(result.err()).contains(CAUSE);
                assertThat(standby.rows("SELECT n FROM t")).isEmpty();
            }
        }
    }

    @Test
    void aPromotedStandbyThatHasAllLetsTheRunContinue() throws Exception {
        try (Server primary = new Server(Engine.POSTGRESQL);
                Server second = new Server(new Standby(primary.port()))) {
            Database database = withUser(Shell.puts(primary, Engine.POSTGRESQL));
            database.run("CREATE FUNCTION doubled(n int) RETURNS int RETURN 2 * n");
            Database standby = database.through(second.port());
            run(database, "", network -> {
                        String end = database.value("SELECT pg_current_wal_flush_lsn()");
                        Shell.await(
                                "the standby has caught up",
                                () -> database.value("SELECT replay_lsn >= '" + end + "' FROM pg_stat_replication")
                                        .equals("t"));
                        Shell.on(folder, standby.url())
                                .write("in.csv", Shell.numbers(2))
                                .run("call doubled --in ~/in.csv --commit 1 --reconnect 5")
                                .exits(0);
                        promote(standby, network);
                    })
                    .exits(0);
            assertThat(standby.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3");
        }
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL,true", "POSTGRESQL,false", "MARIADB,true", "MARIADB,false"})
    void aRestartOfTheSameServerLetsTheRunContinue(Engine engine, boolean crashes) throws Exception {
        try (Server server = new Server(engine)) {
            Database database = withUser(Shell.puts(server, engine));
            run(database, "", network -> {
                        if (crashes) {
                            server.kill();
                        } else {
                            server.stop();
                        }
                        server.restart();
                    })
                    .exits(0)
                    .says("Reconnected");
            assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3");
        }
    }

    @Test
    void aRestoredCopyOnTheSameTimelineStopsTheRun() throws Exception {
        try (Server primary = new Server(Engine.POSTGRESQL)) {
            Database database = withUser(Shell.puts(primary, Engine.POSTGRESQL));
            try (Server second = new Server(new Standby(primary.port()))) {
                second.stop();
                Files.delete(second.folder().resolve("data/standby.signal"));
                second.restart();
                Database copy = database.through(second.port());
                run(database, "", network -> {
                            copy.run(
                                    "CREATE TABLE filler AS SELECT generate_series(1, 1000)",
                                    "SELECT pg_switch_wal()",
                                    "CHECKPOINT");
                            network.switchTo(copy.port());
                        })
                        .exits(1)
                        .says(CAUSE);
                assertThat(copy.rows("SELECT n FROM t")).isEmpty();
            }
        }
    }

    @Test
    void aUserWhoCannotSeeTheLogContinuesWhileTheServerStaysUp() throws Exception {
        try (Server server = new Server(Engine.POSTGRESQL)) {
            Database database = withUser(Shell.puts(server, Engine.POSTGRESQL))
                    .run("REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC");
            run(database, "", network -> {}).exits(0).says("Reconnected");
            assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3");
        }
    }

    @Test
    void aCancelledReceiptIsNotTakenForAHiddenLog() throws Exception {
        try (Server server = new Server(Engine.POSTGRESQL)) {
            Database database = Shell.puts(server, Engine.POSTGRESQL)
                    .run("ALTER FUNCTION pg_catalog.pg_control_system RENAME TO replaced", """
                            CREATE FUNCTION pg_catalog.pg_control_system(OUT system_identifier bigint) LANGUAGE plpgsql
                            AS $$ BEGIN RAISE query_canceled; END $$""");
            Shell shell = Shell.on(folder, database.url()).write("in.csv", "n\n1\n2\n");
            shell.run("call put --in ~/in.csv --out ~/out.csv --commit 1 --reconnect 20 --no-checkpoint")
                    .exits(1)
                    .says("after a commit", "57014");
            assertThat(database.rows("SELECT n FROM t")).containsExactly("1");
            assertThat(shell.wholeLines("out.csv")).hasSize(2);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void mySqlMustBeTheSameServer(boolean same) throws Exception {
        try (Server server = new Server(MySql.MYSQL)) {
            Database database = Shell.puts(server, Engine.MARIADB);
            database.run(
                    "CREATE USER plain",
                    "GRANT ALL ON " + database.name() + ".* TO plain",
                    "GRANT SHOW_ROUTINE ON *.* TO plain");
            Shell.Result result = run(database, "", network -> {
                server.kill();
                if (!same) {
                    // The server then takes a new identity, as a copy of it would.
                    Files.delete(server.folder().resolve("data/auto.cnf"));
                }
                server.restart();
            });
            result.exits(same ? 0 : 1).says(same ? "Reconnected" : CAUSE);
            assertThat(database.rows("SELECT n FROM t")).hasSize(same ? 3 : 2);
        }
    }

    record WithBinaryLog(int id) implements Recipe {
        @Override
        public Optional<Path> program() {
            return Engine.MARIADB.program();
        }

        @Override
        public String advice() {
            return Engine.MARIADB.advice();
        }

        @Override
        public void create(Path program, Path folder, int port, Runner runner) throws IOException {
            Engine.MARIADB.create(program, folder, port, runner);
        }

        @Override
        public List<String> start(Path program, Path folder, int port) {
            return Stream.concat(
                            Engine.MARIADB.start(program, folder, port).stream(),
                            Stream.of("--log-bin=binary", "--server-id=" + id))
                    .toList();
        }

        @Override
        public String maintenance(Path folder, int port) {
            return Engine.MARIADB.maintenance(folder, port);
        }
    }

    @Test
    void anotherMariaDbStopsTheRun() throws Exception {
        try (Server first = new Server(Engine.MARIADB);
                Server second = new Server(Engine.MARIADB)) {
            Database other = withUser(Shell.puts(second, Engine.MARIADB));
            other.run("CREATE TABLE filler AS SELECT seq FROM seq_1_to_10000");
            run(withUser(Shell.puts(first, Engine.MARIADB)), "", network -> network.switchTo(other.port()))
                    .exits(1)
                    .says(CAUSE);
            assertThat(other.rows("SELECT n FROM t")).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReplicaOfMariaDbMustHaveCaughtUp(boolean lags) throws Exception {
        try (Server first = new Server(new WithBinaryLog(1));
                Server second = new Server(new WithBinaryLog(2))) {
            Database database = withUser(Shell.puts(first, Engine.MARIADB));
            Database control = new Database(Engine.MARIADB, second.port(), "mysql");
            Runnable catchUp = () -> {
                control.run("START SLAVE");
                String end = database.value("SELECT @@gtid_binlog_pos");
                assertThat(control.value("SELECT MASTER_GTID_WAIT('" + end + "', 30)"))
                        .isEqualTo("0");
                control.run("STOP SLAVE");
            };
            control.run("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = " + first.port()
                    + ", MASTER_USER = 'root', MASTER_SSL = 0, MASTER_USE_GTID = slave_pos");
            catchUp.run();
            Shell.Result result = run(database, "", network -> {
                if (!lags) {
                    catchUp.run();
                }
                network.switchTo(second.port());
            });
            result.exits(lags ? 1 : 0).says(lags ? CAUSE : "Reconnected");
            assertThat(database.through(second.port()).rows("SELECT n FROM t")).hasSize(lags ? 0 : 3);
        }
    }
}
