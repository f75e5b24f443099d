package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Several connections, and the threads that read and write beside one. */
class ParallelTest {
    private static final String PUT = "call put --in ~/in.csv --out ~/out.csv ";

    @TempDir
    Path folder;

    private Shell shell(Database database, String input) {
        return Shell.on(folder, database.url()).write("in.csv", input);
    }

    private static List<String> stored(Database database) {
        return database.rows("SELECT CONCAT(n, ',', 2 * n) FROM t ORDER BY n");
    }

    private static String oddNumbers(int count) {
        return IntStream.rangeClosed(1, count).mapToObj(n -> 2 * n - 1 + "\n").collect(joining("", "n\n", ""));
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL,--parallel 4", "MARIADB,--parallel 3 --key n", "POSTGRESQL,--parallel 2 --batch 7"})
    void outputAndRejectsKeepTheOrderOfTheInput(Engine engine, String flags) {
        Database database = Shell.puts(engine);
        Shell shell = shell(database, Shell.numbers(5000));
        shell.run(PUT + "--rejects ~/bad.csv " + flags).exits(3).says("5,000 rows read, 4,950 written, 50 rejected");
        assertThat(shell.read("out.csv").lines().skip(1)).hasSize(4950).containsExactlyElementsOf(stored(database));
        assertThat(shell.read("bad.csv").lines().skip(1).map(line -> line.split(",", -1)[1]))
                .containsExactlyElementsOf(
                        IntStream.rangeClosed(1, 50).mapToObj(n -> n + "00").toList());
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL,--parallel 4",
        "POSTGRESQL,--parallel 4 --no-checkpoint",
        "MARIADB,--parallel 4 --key n",
        "MARIADB,--parallel 4 --key n --no-checkpoint"
    })
    void afterFailuresTheGivenCommandsDoEachRowOnce(Engine engine, String flags) {
        Database database = Shell.puts(engine);
        Shell shell =
                shell(database, oddNumbers(3000).replace("\n1999\n", "\n2000\n").replace("\n2199\n", "\n2200\n"));
        String command = PUT + flags;
        for (int row : List.of(1000, 1100)) {
            String message = shell.run(command)
                    .exits(1)
                    .says(
                            "row " + row + " (line " + (row + 1) + ") failed",
                            flags.contains("--no-checkpoint") ? "--from-row " + row : "--resume")
                    .err();
            assertThat(shell.read("out.csv").lines().skip(1)).containsExactlyInAnyOrderElementsOf(stored(database));
            shell.write("in.csv", shell.read("in.csv").replace("\n" + 2 * row + "\n", "\n" + (2 * row - 1) + "\n"));
            command = message.substring(message.lastIndexOf("callpipe call") + "callpipe".length());
        }
        shell.run(command).exits(0);
        assertThat(database.value("SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT n)) FROM t"))
                .isEqualTo("3000 3000");
        assertThat(shell.read("out.csv").lines().skip(1)).containsExactlyInAnyOrderElementsOf(stored(database));
    }

    @Test
    void rowsThatWereCommittedPastAFailureAreInTheOutput() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (n int)",
                "CREATE PROCEDURE put(n int, OUT twice int) LANGUAGE plpgsql AS $$ BEGIN twice := 2 * n; INSERT INTO t VALUES (n);"
                        + " WHILE n = 1 AND (SELECT count(*) FROM t) < 4 LOOP PERFORM pg_sleep(0.01); END LOOP; ASSERT n > 1; END $$");
        Shell shell = shell(database, Shell.numbers(6));
        shell.run(PUT + "--parallel 2 --no-checkpoint")
                .exits(1)
                .says("row 1 (line 2) failed", "3 later rows up to row 6", "--from-row 1 --skip-rows 2,4,6");
        assertThat(shell.read("out.csv")).isEqualTo("n,twice\n2,4\n4,8\n6,12\n");
    }

    @Test
    void equalKeysRunInOrderOnOneConnection() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (id serial, k int, n int, pid int)",
                "CREATE PROCEDURE put(k int, n int) LANGUAGE sql AS 'INSERT INTO t (k, n, pid) VALUES (k, n, pg_backend_pid())'");
        shell(
                        database,
                        IntStream.range(0, 4000)
                                .mapToObj(n -> (n % 3 == 0 ? "0" : "") + n % 40 * 4 + "," + n + "\n")
                                .collect(joining("", "k,n\n", "")))
                .run(PUT + "--parallel 4 --key K")
                .exits(0);
        assertThat(database.value("SELECT count(DISTINCT pid), count(DISTINCT (k, pid)) FROM t"))
                .isEqualTo("4|40");
        assertThat(database.rows("SELECT n FROM t ORDER BY k, id"))
                .isEqualTo(database.rows("SELECT n FROM t ORDER BY k, n"));
    }

    @Test
    void maxRejectsBoundsAllConnectionsTogether() {
        Shell shell = shell(Shell.puts(Engine.POSTGRESQL), Shell.numbers(3000));
        shell.run(PUT + "--parallel 4 --rejects ~/bad.csv --max-rejects 5")
                .exits(1)
                .says("--max-rejects 5");
        assertThat(shell.read("bad.csv").lines()).hasSize(1 + 5);
    }

    @Test
    void columnsThatOnlyAResultTellsAreTheSameForAll() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE PROCEDURE put(n int) IF n < 3 THEN SELECT 1 AS a, 2 AS b FROM DUAL WHERE n = 2; ELSE SELECT n AS b, 0 AS a; END IF");
        Shell shell = shell(database, Shell.numbers(5));
        shell.run(PUT + "--parallel 3").exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("n,a,b\n2,1,2\n3,0,3\n4,0,4\n5,0,5\n");
    }

    @Test
    void loopHooksFireOnceAndAfterOpenOnEachConnection() {
        Database database = Database.fresh(Engine.POSTGRESQL, "CREATE TABLE log (what text)");
        Shell.on(folder, database.url())
                .write("job.yaml", """
                query: SELECT generate_series(1, 200) AS n
                parallel: 3
                hooks:
                  after-open: INSERT INTO log VALUES ('open')
                  before-loop: CREATE TABLE t (n int)
                  after-loop: INSERT INTO log SELECT count(*) FROM t
                steps:
                  - script:
                    sql: INSERT INTO t VALUES (:n)
                """)
                .run("run ~/job.yaml")
                .exits(0);
        assertThat(database.rows("SELECT what FROM log")).containsExactly("open", "open", "open", "200");
    }

    @Test
    void batchesThatDeadlockWithEachOtherContinueSingly() {
        Database database = Database.fresh(
                        Engine.POSTGRESQL,
                        "CREATE TABLE t AS SELECT generate_series(0, 6) AS k, 0 AS v",
                        "CREATE PROCEDURE put(n int) LANGUAGE sql AS 'UPDATE t SET v = v + 1 WHERE k = n * n % 7'")
                .findingDeadlocksAfter("100ms");
        shell(database, Shell.numbers(600)).run(PUT + "--parallel 3").exits(0);
        assertThat(database.value("SELECT sum(v) FROM t")).isEqualTo("600");
    }

    @Test
    void aSignalStopsEveryConnection() throws Exception {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell shell = shell(database, "n\n-60\n-61\n");
        Process process = shell.start(PUT + "--parallel 2");
        Shell.await(
                "both calls run",
                () -> database.value(
                                "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()")
                        .equals("2"));
        process.destroy();
        shell.finish(process).exits(130).says("Nothing is committed");
        assertThat(stored(database)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "--parallel 2 --commit end,--commit end",
        "--parallel 2 --commit 10,--commit 10",
        "--parallel 0,from 1",
        "--parallel 2 --key id,names no field",
        "--skip-rows 5-2,5-2"
    })
    void refuses(String flags, String cause) {
        shell(Shell.puts(Engine.POSTGRESQL), Shell.numbers(3))
                .run(PUT + flags)
                .exits(2)
                .says(cause);
        assertThat(folder.resolve("out.csv")).doesNotExist();
    }

    @Test
    void outputThatFailsBesideTheNextBatchKeepsThatFromCommitting() {
        Database database = Shell.puts(Engine.POSTGRESQL);
        OutputStream closing = new OutputStream() {
            private int lines;

            @Override
            public void write(int b) throws IOException {
                if (b == '\n' && ++lines > 450) {
                    throw new IOException("Broken pipe");
                }
            }
        };
        shell(database, oddNumbers(2000))
                .run("call put --in ~/in.csv --batch 200", InputStream.nullInputStream(), closing)
                .exits(1)
                .says("Committed: rows 1 to 600", "The results of rows 401 to 600 are missing");
        assertThat(stored(database)).hasSize(600);
    }
}
