package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Failures that are not a row's own, and what the command leaves behind after them. */
class JobFaultTest {
    private static final String LINE = "call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv --stats ~/s.json";

    @TempDir
    Path folder;

    private Database database;

    /** Rows from first to last fail with the state. */
    private Shell failing(Engine engine, int first, int last, String state) {
        database = Database.fresh(
                engine,
                "CREATE TABLE t (n int)",
                "CREATE SEQUENCE tries",
                "CREATE TABLE broken AS SELECT 1 AS yes",
                engine.pick(
                                "CREATE PROCEDURE put(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); IF n BETWEEN %d AND %d AND EXISTS (TABLE broken) THEN"
                                        + " PERFORM nextval('tries'); RAISE 'no' USING ERRCODE = '%s'; END IF; END $$",
                                "CREATE PROCEDURE put(n int) BEGIN INSERT INTO t VALUES (n); IF n BETWEEN %d AND %d AND EXISTS (SELECT 1 FROM broken) THEN"
                                        + " SIGNAL SQLSTATE '%s'; END IF; END")
                        .formatted(first, last, state));
        return Shell.on(folder, database.url()).write("in.csv", Shell.numbers(300));
    }

    private void assertDone(Shell shell, int rows, int rejects) {
        assertThat(database.value("SELECT COUNT(*), COUNT(DISTINCT n) FROM t")).isEqualTo(rows + "|" + rows);
        assertThat(shell.read("out.csv")).hasLineCount(rows + 1);
        assertThat(shell.read("bad.csv")).hasLineCount(rejects + 1);
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL,''", "POSTGRESQL,--batch 1", "POSTGRESQL,--commit 20", "MARIADB,''"})
    void aHundredRowsThatFailAlikeStopTheRunAndNoneIsRecorded(Engine engine, String options) {
        Shell shell = failing(engine, 41, 140, "42000");
        shell.run(LINE + " --checkpoint c " + options)
                .exits(1)
                .says("rows 41 to 140", "42000", "Committed: rows 1 to 40, and");
        assertDone(shell, 40, 0);
        assertThat(shell.read("s.json")).contains("\"failed\"");
        database.run("DELETE FROM broken");
        shell.run(LINE + " --checkpoint c").exits(0);
        assertDone(shell, 300, 0);
    }

    @ParameterizedTest
    @CsvSource({
        "41,139,''",
        "41,139,--batch 7 --commit 20",
        "202,300,--checkpoint c",
        "41,139,--parallel 3",
        "202,300,--parallel 3",
        "1,300,--on-error 42=reject"
    })
    void fewerAreRejects(int first, int last, String options) {
        Shell shell = failing(Engine.POSTGRESQL, first, last, "42P01");
        shell.run(LINE + " " + options).exits(3);
        assertDone(shell, 299 - last + first, last - first + 1);
        assertThat(shell.read("bad.csv").lines().skip(1).map(line -> Integer.valueOf(line.split(",", -1)[0])))
                .isSorted();
        assertThat(shell.read("s.json")).contains("\"rejects\"");
    }

    @Test
    void severalConnectionsCountTheStreakInTheInputsOrder() {
        Shell shell = failing(Engine.POSTGRESQL, 41, 300, "42P01");
        shell.run(LINE + " --parallel 3").exits(1).says("rows 41 to 140", "Committed: rows 1 to 40,", "--resume");
        assertDone(shell, 40, 0);
        assertThat(shell.read("s.json")).containsPattern("\"rows_rejected\" ?: 0");
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL,53100,''",
        "POSTGRESQL,25006,''",
        "POSTGRESQL,53200,''",
        "POSTGRESQL,PC001,--on-error PC=stop",
        "MARIADB,58030,''",
        "MARIADB,45000,--on-error 1644=stop"
    })
    void anErrorThatIsNoRejectStopsAtItsRow(Engine engine, String state, String options) {
        Shell shell = failing(engine, 50, 50, state);
        assertThat(shell.run(LINE + " " + options)
                        .exits(1)
                        .says("row 50", state, "Committed: rows 1 to 49,", "--resume")
                        .err())
                .doesNotContain("reject failing rows");
        assertDone(shell, 49, 0);
    }

    @ParameterizedTest
    @CsvSource({
        "BZ001,--on-error BZ=retry --retries 2,3",
        "BZ001,--on-error BZ=retry --retries 1 --commit end,2",
        "55P03,--retries 2 --batch 1,3",
        "55P03,--retries 1,2",
        "40001,--on-error 40=reject --batch 1,1"
    })
    void aRowIsTriedAgainAsOftenAsAsked(String state, String options, int tries) {
        Shell shell = failing(Engine.POSTGRESQL, 50, 50, state);
        shell.run(LINE + " " + options).exits(3);
        assertDone(shell, 299, 1);
        assertThat(database.value("SELECT last_value FROM tries")).isEqualTo(Integer.toString(tries));
    }

    @Test
    void onErrorIsCheckedAndComesFromAJobFileToo() {
        Shell shell = failing(Engine.POSTGRESQL, 2, 2, "23505");
        shell.run(LINE + " --on-error 23505=skip").exits(2).says("reject, retry or stop");
        shell.run(LINE + " --on-error unique=stop").exits(2).says("SQLSTATE");
        shell.write(
                        "job.yaml",
                        "{in: in.csv, out: out.csv, rejects: bad.csv, on-error: {23505: stop}, steps: [{call: put}]}")
                .run("run ~/job.yaml")
                .exits(1)
                .says("row 2");
        shell.run("run ~/job.yaml --on-error 23505=reject --resume").exits(3);
    }

    @Test
    void aFinishedCheckpointSaysWhatHasBecomeOfItsInput() {
        Shell shell = failing(Engine.POSTGRESQL, 0, 0, "23505");
        shell.run(LINE + " --checkpoint c").exits(0);
        shell.write("in.csv", Shell.numbers(302))
                .run(LINE + " --checkpoint c")
                .exits(2)
                .says("grown", "--from-row 301", "--append");
        shell.write("in.csv", Shell.numbers(7))
                .run(LINE + " --checkpoint c")
                .exits(2)
                .says("changed", "--start-over");
        assertDone(shell, 300, 0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "call nosuch --stats ~/s.json",
                "call shop.quote --nosuch --stats=~/s.json",
                "call shop.quote --commit x --stats ~/s.json",
                "run ~/job.yaml"
            })
    void aRefusalReplacesEarlierFigures(String line) {
        Shell shell = Shell.on(folder, "demo")
                .write("s.json", "{\"rows_read\": 77}")
                .write("job.yaml", "{stats: s.json, steps: [{call: a, nosuch: 1}]}");
        shell.run(line).exits(2);
        assertThat(shell.read("s.json")).contains("\"refused\"").doesNotContain("77");
    }

    @Test
    void aRefusalOverwritesNoInputWithFigures() {
        Shell shell = Shell.on(folder, "demo").write("in.csv", "n\n1\n");
        shell.run("call shop.quote --in ~/./in.csv --stats ~/in.csv").exits(2);
        assertThat(shell.read("in.csv")).isEqualTo("n\n1\n");
    }

    @Test
    void aRunLocksItsFilesAndRemovesEarlierFigures() throws Exception {
        Shell shell = failing(Engine.POSTGRESQL, 0, 0, "23505")
                .write("out.csv", "n\n0\n")
                .write("s.json", "{}");
        Process first = shell.start("call put --in - --out out.csv --append --no-result-out none.jsonl --stats s.json");
        try (OutputStream rows = first.getOutputStream()) {
            rows.write("n\n1\n".getBytes(StandardCharsets.UTF_8));
            rows.flush();
            Shell.await("the row is written", () -> shell.read("out.csv").endsWith("1\n"));
            assertThat(folder.resolve("s.json")).doesNotExist();
            shell.run("call put --in ~/in.csv --out ~/out.csv").exits(2).says("in use by another run");
            shell.run("call put --in ~/in.csv --out ~/new.xlsx --rejects ~/none.jsonl")
                    .exits(2)
                    .says("none.jsonl");
            assertThat(folder.resolve("new.xlsx")).doesNotExist();
        }
        shell.finish(first).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("n\n0\n1\n");
    }

    @Test
    void aFailureToCloseAnOutputIsToldBesideTheRunsOwn() {
        OutputStream full = new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                if (b == ']') {
                    throw new IOException("no room");
                }
            }
        };
        failing(Engine.POSTGRESQL, 5, 5, "23505")
                .run("call put --in ~/in.csv --format json", InputStream.nullInputStream(), full)
                .exits(1)
                .says("row 5 (line 6) failed", "no room", "may be missing from standard output");
    }

    @Test
    void aSlowReaderHoldsNoTransactionOpen() {
        Shell shell = failing(Engine.POSTGRESQL, 0, 0, "23505").write("in.csv", Shell.numbers(900));
        List<String> open = new CopyOnWriteArrayList<>();
        OutputStream slow = new ByteArrayOutputStream() {
            @Override
            public void flush() {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(60));
                open.add(
                        database.value(
                                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'"));
            }
        };
        shell.run("call put --in ~/in.csv --batch 150", InputStream.nullInputStream(), slow)
                .exits(0);
        assertThat(open).hasSizeGreaterThan(5).containsOnly("0");
    }

    @Test
    void aDryRunKeepsWhatHooksSetUpAndDropsWhatACommitWould() {
        Database own = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE FUNCTION f(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN CREATE TEMP TABLE s () ON COMMIT DROP;"
                        + " RETURN concat_ws(' ', current_setting('lock_timeout'), current_setting('work_mem'), (TABLE kept)); END $$");
        Shell.on(folder, own.url())
                .write("job.yaml", """
                    rows: [{n: 1}, {n: 2}, {n: 3}]
                    hooks:
                      after-open: SET lock_timeout = '5s'
                      before-loop: CREATE TEMP TABLE kept AS SELECT 7; SET work_mem = '9MB'
                    steps: [{call: f}]
                    """)
                .run("run ~/job.yaml --dry-run")
                .exits(0)
                .prints("n,result\n1,5s 9MB 7\n2,5s 9MB 7\n3,5s 9MB 7\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "auto"})
    void rowsThatFailedAlikeAreRecordedWhenTheBoundEndsTheRun(String commit) {
        Shell shell = failing(Engine.POSTGRESQL, 1, 300, "42P01");
        shell.run(LINE + " --max-rejects 2 --commit " + commit)
                .exits(1)
                .says("row 3 (line 4) failed", "rows 1 to 2, except for 2 rejects");
        assertDone(shell, 0, 2);
    }
}
