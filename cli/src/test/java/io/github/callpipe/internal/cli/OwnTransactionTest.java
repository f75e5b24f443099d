package io.github.callpipe.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** By default a routine cannot tell a batch from single calls, and no call that succeeded is made twice. */
class OwnTransactionTest {
    @TempDir
    Path folder;

    private static String procedure(String body) {
        return "CREATE PROCEDURE put(n int) LANGUAGE plpgsql AS $$ BEGIN " + body + " END $$";
    }

    private Shell withRows(Database database, int rows) {
        return Shell.on(folder, database.url()).write("in.csv", Shell.numbers(rows));
    }

    private int roundTrips(Database database, String user, int rows, String line, int exit) throws IOException {
        try (Network network = new Network(database.port())) {
            String url = database.through(network.port()).url();
            Shell.on(folder, user.isEmpty() ? url : url.replaceFirst("//\\w+@", "//" + user + "@"))
                    .write("in.csv", Shell.numbers(rows))
                    .run(line + " --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv")
                    .exits(exit);
            return network.roundTrips();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "call put",
                "call put --checkpoint c",
                "call put --checkpoint c --once-per n",
                "call put --parallel 2",
                "script --sql 'INSERT INTO stamps (n) VALUES (:n)'",
                "run ~/job.yaml"
            })
    void eachRowOfABatchHasItsOwnTransaction(String line) throws IOException {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE stamps (n int CHECK (n % 1000 <> 0), began timestamptz DEFAULT now(), id bigint DEFAULT txid_current())",
                "CREATE FUNCTION same(n int) RETURNS int RETURN n",
                procedure("INSERT INTO stamps (n) VALUES (n);"));
        withRows(database, 0).write("job.yaml", "steps: [{call: same, result: copy}, {call: put}]");
        assertThat(roundTrips(database, "", 3000, line, 3)).isLessThan(300);
        assertThat(database.value("SELECT count(*) || ' ' || count(DISTINCT id) FROM stamps"))
                .isEqualTo("2997 2997");
        // Two connections may begin in the same microsecond.
        assertThat(database.rows("SELECT began FROM stamps GROUP BY began HAVING count(*) > "
                        + (line.contains("parallel") ? 2 : 1)))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"--batch 100, 1 3 4", "--checkpoint c, 1 3 4", "--commit end, 1 2 3 4"})
    void aLaterRowRepairsADeferredCheckOnlyInASharedTransaction(String flags, String booked) {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE nodes (id int PRIMARY KEY, parent int REFERENCES nodes DEFERRABLE INITIALLY DEFERRED)",
                procedure("INSERT INTO nodes VALUES (n, CASE WHEN n = 2 THEN 3 END);"));
        withRows(database, 4)
                .run("call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv " + flags)
                .exits(booked.contains("2") ? 0 : 3);
        assertThat(String.join(" ", database.rows("SELECT id FROM nodes ORDER BY id")))
                .isEqualTo(booked);
    }

    /** A sequence counts the calls, since no rollback takes its numbers back. */
    @ParameterizedTest
    @CsvSource({"RAISE NOTICE, auto, 0", "RAISE, auto, 3", "RAISE NOTICE, 5000, 0", "RAISE, 5000, 3"})
    void aLateNoticeOrFailureRepeatsNoCall(String raise, String commit, int exit) {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE SEQUENCE calls",
                "CREATE TABLE t (n int)",
                procedure("INSERT INTO t VALUES (nextval('calls')); IF n = 6500 THEN " + raise + " 'late'; END IF;"));
        Shell.Result result = withRows(database, 7000)
                .run("call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv --commit " + commit)
                .exits(exit);
        assertThat(database.value("SELECT last_value FROM calls")).isEqualTo("7000");
        assertThat(exit == 0 ? result.err() : withRows(database, 0).read("bad.csv"))
                .contains("6500", "late");
    }

    @Test
    void aFailureRepeatsNoCallOfAMariaDbFunction() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE FUNCTION ticket(n int) RETURNS int BEGIN SET @issued = IFNULL(@issued, 0) + 1;"
                        + " IF n = 1500 THEN SIGNAL SQLSTATE '45000'; END IF; RETURN @issued; END");
        Shell shell = withRows(database, 2000);
        shell.run("call ticket --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv")
                .exits(3);
        assertThat(shell.read("out.csv")).endsWith("\n2000,2000\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "MARIADB | datetime(6) NO SQL RETURN NOW(6)",
                "MARIADB | datetime(6) DETERMINISTIC NO SQL RETURN CURRENT_TIMESTAMP(6)",
                "MARIADB | datetime(6) READS SQL DATA RETURN (SELECT moment FROM clock)",
                "POSTGRESQL | timestamptz STABLE RETURN (SELECT moment FROM clock)",
                "POSTGRESQL | timestamptz IMMUTABLE RETURN now()"
            })
    void theClockMovesForAFunctionThatOnlyReads(Engine engine, String definition) {
        Database database = Database.fresh(
                engine,
                "CREATE VIEW clock AS SELECT CURRENT_TIMESTAMP(6) AS moment",
                "CREATE FUNCTION stamp(n int) RETURNS " + definition);
        String out = withRows(database, 1000)
                .run("call stamp --in ~/in.csv --format csv")
                .exits(0)
                .out();
        // Two quick calls may fall into one microsecond, but the calls of one query would all have the same.
        assertThat(out.lines()
                        .map(line -> line.substring(line.indexOf(',')))
                        .distinct()
                        .count())
                .isGreaterThan(500);
    }

    @Test
    void aRoutineThatReadsTheStatementsTimeGetsAStatementForEachCall() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (at timestamptz PRIMARY KEY)",
                procedure("INSERT INTO t VALUES (statement_timestamp());"));
        withRows(database, 50).run("call put --in ~/in.csv").exits(0).says("one at a time", "statement_timestamp()");
        assertThat(database.value("SELECT count(*) FROM t")).isEqualTo("50");
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL, ''", "POSTGRESQL, --checkpoint c", "MARIADB, ''", "MARIADB, --checkpoint c"})
    void aRoutineThatCommitsSharesRoundTrips(Engine engine, String flags) throws IOException {
        String body = "INSERT INTO t VALUES (n); COMMIT; INSERT INTO t VALUES (-n);";
        Database database = Database.fresh(
                engine,
                "CREATE TABLE t (n int PRIMARY KEY)",
                engine.pick(procedure(body), "CREATE PROCEDURE put(n int) BEGIN " + body + " END"));
        assertThat(roundTrips(database, "", 600, "call put " + flags, 0)).isLessThan(300);
        assertThat(database.value("SELECT COUNT(*) FROM t")).isEqualTo("1200");
    }

    @Test
    void aRoleThatMayOnlyExecuteSharesRoundTrips() throws IOException {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int PRIMARY KEY)",
                "CREATE PROCEDURE put(n int) INSERT INTO t VALUES (n)");
        String user = database.name() + "_caller";
        database.run(
                "CREATE USER " + user + "@'127.0.0.1'", "GRANT EXECUTE ON PROCEDURE put TO " + user + "@'127.0.0.1'");
        assertThat(roundTrips(database, user, 600, "call put", 0)).isLessThan(300);
        assertThat(database.value("SELECT COUNT(*) FROM t")).isEqualTo("600");
    }

    /** The first call reads, and so would fix the snapshot. The second waits for a seat that another connection takes. */
    @Test
    void aMariaDbCallSeesWhatWasCommittedBeforeItHadItsLock() throws Exception {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE seats (id int PRIMARY KEY)",
                "INSERT INTO seats VALUES (1), (2)",
                "CREATE TABLE taken (seat int, holder varchar(10), PRIMARY KEY (seat, holder))",
                "CREATE PROCEDURE put(n int) BEGIN DECLARE held int; SELECT id INTO held FROM seats WHERE id = n FOR UPDATE;"
                        + " IF NOT EXISTS (SELECT 1 FROM taken WHERE seat = n) THEN INSERT INTO taken VALUES (n, 'run'); END IF; END");
        try (Connection other = database.connect();
                Statement statement = other.createStatement()) {
            other.setAutoCommit(false);
            statement.execute("SELECT id FROM seats WHERE id = 2 FOR UPDATE");
            statement.execute("INSERT INTO taken VALUES (2, 'other')");
            CompletableFuture<Shell.Result> run =
                    CompletableFuture.supplyAsync(() -> withRows(database, 2).run("call put --in ~/in.csv"));
            awaitLockWait(database);
            other.commit();
            run.get().exits(0);
        }
        assertThat(database.rows("SELECT holder FROM taken ORDER BY seat")).containsExactly("run", "other");
    }

    private static void awaitLockWait(Database database) throws InterruptedException {
        Shell.await(
                "the run waits for a lock",
                () -> !database.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE()"
                                + " AND ID <> CONNECTION_ID() AND COMMAND <> 'Sleep' AND TIME_MS > 500")
                        .isEmpty());
    }

    @Test
    void aBackendThatIsEndedMidBatchLeavesTheCommittedRowsInTheOutput() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (n int)",
                procedure("INSERT INTO t VALUES (n);"
                        + " IF n = 20 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); END IF;"));
        Shell shell = withRows(database, 30);
        shell.run("call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv")
                .exits(1)
                .says("rows 1 to 19");
        assertThat(shell.read("out.csv")).isEqualTo(Shell.numbers(19));
        assertThat(database.value("SELECT count(*) FROM t")).isEqualTo("19");
    }

    /** Two rows wait out the interval after which the checkpoint follows the output. */
    @Test
    void theJournalIsPrunedWhileTheRunLastsAndEmptyAfterIt() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (entries bigint)",
                procedure("IF n IN (1000, 2000) THEN PERFORM pg_sleep(0.6); END IF;"
                        + " IF n = 2500 THEN INSERT INTO t SELECT count(*) FROM callpipe_journal; END IF;"));
        withRows(database, 2500)
                .run("call put --in ~/in.csv --out ~/out.csv --checkpoint c --batch 100")
                .exits(0);
        assertThat(Long.parseLong(database.value("SELECT entries FROM t"))).isBetween(1L, 700L);
        assertThat(database.rows("SELECT 1 FROM callpipe_journal")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "100", "end"})
    void aRowThatFailsAtItsCommitLeavesItsKeyToALaterRow(String commit) {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE accounts (id int PRIMARY KEY)",
                "INSERT INTO accounts VALUES (7)",
                "CREATE TABLE payments (id int, account int REFERENCES accounts DEFERRABLE INITIALLY DEFERRED)");
        Shell.on(folder, database.url())
                .write("in.csv", "id,account\n1,8\n1,7\n1,7\n")
                .run("script --sql 'INSERT INTO payments VALUES (:id, :account)' --in ~/in.csv --out ~/out.csv"
                        + " --rejects ~/bad.csv --checkpoint c --once-per id --commit " + commit)
                .exits(3);
        assertThat(database.rows("SELECT account FROM payments")).containsExactly("7");
    }

    @Test
    void aMariaDbRoutineThatCommitsAndSendsRowsHasThemAllInACheckpointedOutput() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int PRIMARY KEY)",
                "CREATE PROCEDURE put(n int) BEGIN INSERT INTO t VALUES (n); COMMIT;"
                        + " IF n % 10 = 1 THEN SELECT 2 * n AS twice; END IF; END");
        Shell shell = withRows(database, 25);
        shell.run("call put --in ~/in.csv --out ~/out.csv --checkpoint c").exits(0);
        assertThat(shell.read("out.csv")).contains("n,twice\n1,2\n", "\n11,22\n", "\n21,42\n");
        assertThat(database.value("SELECT COUNT(*) FROM t")).isEqualTo("25");
    }
}
