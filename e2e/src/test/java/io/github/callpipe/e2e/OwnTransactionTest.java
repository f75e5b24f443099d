package io.github.callpipe.e2e;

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
}
