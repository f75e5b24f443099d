package io.github.callpipe.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Row;
import io.github.callpipe.Step;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.io.ByteArrayOutputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The first calls return no result set, and a later call tells the output's columns. */
class ColumnWaitTest {
    private static final String FROM_THIRD_ROW = "n,id\n1,\n2,\n3,-3\n4,-4\n";
    private static final String FROM_FIFTH_ROW = "n,id\n1,\n2,\n3,\n4,\n5,-5\n6,-6\n7,-7\n";

    @TempDir
    Path folder;

    private Database database;

    private Shell withResultsFrom(int first, int rows) {
        String result = " IF n >= " + first + " THEN SELECT -n AS id; END IF; END";
        database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int PRIMARY KEY)",
                "CREATE PROCEDURE report(n int) BEGIN INSERT INTO t VALUES (n);" + result,
                "CREATE PROCEDURE look(n int) BEGIN" + result);
        return Shell.on(folder, database.url()).write("in.csv", Shell.numbers(rows));
    }

    private int committedRows() {
        return database.rows("SELECT n FROM t").size();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " --batch 1",
                " --parallel 2",
                " --no-checkpoint",
                " --commit 1",
                " --commit 2",
                " --commit end",
                " --dry-run --batch 1",
                " --checkpoint c --once-per n --batch 1"
            })
    void theFirstRowsWait(String options) {
        withResultsFrom(3, 4)
                .run("call report --in ~/in.csv" + options)
                .exits(0)
                .prints(FROM_THIRD_ROW);
    }

    @Test
    void theyWaitUnderAHookAfterEachCommit() {
        withResultsFrom(3, 4)
                .write("job.yaml", "{steps: [{call: report}], hooks: {after-commit: 'DO 1'}}")
                .run("run ~/job.yaml --in ~/in.csv --batch 1")
                .exits(0)
                .prints(FROM_THIRD_ROW);
    }

    @ParameterizedTest
    @CsvSource({
        "report, out.xlsx",
        "look, out.xlsx",
        "report, out.parquet",
        "look, out.parquet",
        "report, out.csv --out-encoding ISO-8859-1"
    })
    void theyWaitForAFileThatMayRefuseRows(String routine, String output) {
        Shell shell = withResultsFrom(3, 4);
        shell.run("call " + routine + " --in ~/in.csv --out ~/" + output).exits(0);
        database.run("CREATE PROCEDURE nothing() BEGIN END");
        shell.run("call nothing --in ~/" + output.split(" ", -1)[0]).exits(0).prints(FROM_THIRD_ROW);
    }

    @Test
    void aWaitingRowThatTheFileRefusesIsNotCommitted() {
        withResultsFrom(3, 4)
                .write("in.csv", "n,name\n1,a\n2,\u20ac\n3,c\n")
                .run("call report --in ~/in.csv --out ~/out.csv --out-encoding ISO-8859-1")
                .exits(1)
                .says("cannot hold");
        assertThat(database.rows("SELECT n FROM t")).containsExactly("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"look", "look --parallel 2", "report --checkpoint c"})
    void theyWaitForAPipeThatKeepsSending(String options) {
        withResultsFrom(3, 4)
                .run("call " + options + " --in - --batch 1", Shell.numbers(4))
                .exits(0)
                .prints(FROM_THIRD_ROW);
    }

    @ParameterizedTest
    @ValueSource(strings = {"--in -", "--query 'SELECT seq AS n FROM seq_1_to_4'"})
    void committedRowsDoNotWaitIfNoCheckpointWouldKeepThem(String input) {
        withResultsFrom(3, 4)
                .run("call report " + input, Shell.numbers(4))
                .exits(1)
                .prints("n\n1\n2\n")
                .says("--field id", "--keep-empty");
        assertThat(committedRows()).isEqualTo(2);
    }

    @Test
    void aKillWithoutACheckpointFindsTheCommittedRowsInTheOutput() throws Exception {
        Shell shell = withResultsFrom(99, 0);
        database.run("CREATE PROCEDURE slow(n int) BEGIN DO SLEEP(60 * (n = 3)); CALL report(n); END");
        Process victim = shell.start("call slow --query 'SELECT seq AS n FROM seq_1_to_4' --out out.csv --batch 1");
        try {
            Shell.await(
                    "the output has the committed rows",
                    () -> committedRows() == 2 && shell.read("out.csv").equals("n\n1\n2\n"));
        } finally {
            victim.destroyForcibly().waitFor();
        }
        assertThat(shell.read("out.csv")).isEqualTo(Shell.numbers(committedRows()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --parallel 2"})
    void aProgramThatWaitsForItsAnswerGetsIt(String options) throws Exception {
        Shell shell = withResultsFrom(9, 0);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        CompletableFuture<Shell.Result> run;
        try (PipedOutputStream feed = new PipedOutputStream()) {
            PipedInputStream in = new PipedInputStream(feed);
            run = CompletableFuture.supplyAsync(() -> shell.run("call look --in -" + options, in, out));
            feed.write("n\n1\n".getBytes(UTF_8));
            feed.flush();
            Shell.await("the first row is answered", () -> out.toString(UTF_8).equals("n\n1\n"));
        }
        run.get().exits(0);
    }

    @ParameterizedTest
    @CsvSource({"1000, 0, ''", "1001, 1, ''", "1001, 1, ' --batch 5000'", "1001, 1, ' --parallel 2'"})
    void theyWaitOnlyUpToTheLimit(int first, int exit, String options) {
        Shell shell = withResultsFrom(first, 1002);
        Shell.Result result =
                shell.run("call report --in ~/in.csv --out ~/out.csv" + options).exits(exit);
        if (exit != 0) {
            result.says("--field id", "--keep-empty");
        }
        assertThat(shell.read("out.csv").lines().count() - 1)
                .isEqualTo(committedRows())
                .isEqualTo(exit == 0 ? 1002 : 1000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --parallel 2", " --commit 2"})
    void aFailedRunWritesThemAndItsResumeLetsThemWaitAgain(String options) {
        Shell shell = withResultsFrom(5, 7);
        String line = "call report --in ~/in.csv --out ~/out.csv --resume" + options;
        database.run("INSERT INTO t VALUES (3)");
        shell.run(line).exits(1);
        assertThat(shell.read("out.csv")).isEqualTo("n\n1\n2\n");
        database.run("DELETE FROM t WHERE n = 3");
        shell.run(line).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(FROM_FIFTH_ROW);
    }

    @Test
    void theSameHoldsForStandardOutput() {
        Shell shell = withResultsFrom(5, 7);
        database.run("INSERT INTO t VALUES (3)");
        shell.run("call report --in ~/in.csv").exits(1).prints("n\n1\n2\n");
        database.run("DELETE FROM t WHERE n = 3");
        shell.run("call report --in ~/in.csv --resume").exits(0).prints(FROM_FIFTH_ROW);
    }

    @Test
    void aResumeUnderAppendDoesNotDoubleThem() {
        Shell shell = withResultsFrom(5, 7);
        String line = "call report --in ~/in.csv --out ~/out.csv --resume";
        database.run("INSERT INTO t VALUES (3)");
        shell.run(line).exits(1);
        database.run("DELETE FROM t WHERE n = 3");
        shell.run(line + " --append").exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(FROM_FIFTH_ROW);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --append", " --parallel 2"})
    void aFailedRunCanBeContinuedFromALaterRow(String options) {
        Shell shell = withResultsFrom(9, 5);
        String line = "call report --in ~/in.csv --out ~/out.csv" + options;
        database.run("INSERT INTO t VALUES (3)");
        shell.run(line).exits(1);
        shell.run(line + " --from-row 4").exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("n\n1\n2\n4\n5\n");
    }

    @Test
    void theLibraryGetsEachRowAtOnceAndLaterRowsWithTheirColumns() {
        withResultsFrom(40, 0);
        List<Map<String, Integer>> input =
                IntStream.rangeClosed(1, 41).mapToObj(n -> Map.of("n", n)).toList();
        PreparedJob job = Callpipe.on(io.github.callpipe.Database.at(database.url()))
                .prepare(Job.of(Step.call("report")).batch(1));
        try (Stream<Row> rows = job.newRun().from(Source.of(input)).stream(Row.class)) {
            Iterator<Row> each = rows.iterator();
            each.next();
            assertThat(committedRows()).isEqualTo(1);
            List<Row> rest = new ArrayList<>();
            each.forEachRemaining(rest::add);
            assertThat(rest).hasSize(40);
            assertThat(rest.get(39).get("id")).hasToString("-41");
        }
    }

    @Test
    void theLibraryGetsLateColumnsOnSeveralConnectionsToo() {
        withResultsFrom(40, 0);
        List<Map<String, Integer>> input =
                IntStream.rangeClosed(1, 60).mapToObj(n -> Map.of("n", n)).toList();
        List<Row> rows = new ArrayList<>();

        Callpipe.on(io.github.callpipe.Database.at(database.url()))
                .prepare(Job.of(Step.call("report")).parallel(2))
                .newRun()
                .from(Source.of(input))
                .to(Sink.of(rows::add))
                .execute();

        assertThat(rows).hasSize(60);
        assertThat(rows.get(59).get("id")).hasToString("-60");
    }

    @Test
    void afterAKillTheyKeepALaterFirstRowFromLosingThem() throws Exception {
        Shell shell = withResultsFrom(99, 60);
        String line = "call report --in in.csv --out out.csv";
        killOnceRowsAreOnRecord(shell, line);

        shell.finish(shell.start(line + " --from-row 60"))
                .exits(2)
                .says("whose result the output may lack", "--resume");
        shell.finish(shell.start(line + " --resume")).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(Shell.numbers(60));
    }

    @Test
    void afterAKillTheyAreNotWrittenUnderOtherFields() throws Exception {
        Shell shell = withResultsFrom(99, 60).write("other.csv", "name,n\nx,70\n");
        String line = "call report --out out.csv --checkpoint c --once-per n --in ";
        killOnceRowsAreOnRecord(shell, line + "in.csv");

        shell.finish(shell.start(line + "other.csv")).exits(2).says("still to be written", "with the fields n.");
        shell.finish(shell.start(line + "in.csv")).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(Shell.numbers(60));
    }

    /** The run pauses after its second row, and then brings its checkpoint up to date. */
    private void killOnceRowsAreOnRecord(Shell shell, String line) throws Exception {
        Process victim = shell.start(line + " --batch 1 --pause-while 'SELECT count(*) >= 2 FROM t' --rate 2");
        Shell.await(
                "the checkpoint covers every committed row",
                () -> committedRows() >= 2
                        && database.value("SELECT last_row FROM callpipe_checkpoint")
                                .equals(String.valueOf(committedRows())));
        victim.destroyForcibly().waitFor();
    }

    /** At the slow rate, the checkpoint advances while rows are waiting. */
    @ParameterizedTest
    @CsvSource({
        "3, in.csv",
        "6, in.csv",
        "4, in.csv --rate 3",
        "3, in*.csv --checkpoint c",
        "3, in.csv --checkpoint c --once-per n",
        "4, in.csv --checkpoint c --once-per n --rate 3"
    })
    void theySurviveAKill(int killedAt, String input) throws Exception {
        withResultsFrom(5, 7);
        try (Network network = new Network(database.port())) {
            Shell shell = Shell.on(folder, database.through(network.port()).url());
            String line = "call report --out out.csv --batch 1 --resume --in " + input;
            network.decide(message -> committedRows() < killedAt ? Network.Fate.PASS : Network.Fate.FREEZE_BEFORE);
            Process victim = shell.start(line);
            Shell.await("the rows are committed", () -> committedRows() == killedAt);
            victim.destroyForcibly().waitFor();
            network.decide(message -> Network.Fate.PASS);
            network.cutAll();

            shell.finish(shell.start(line)).exits(0);
            assertThat(shell.read("out.csv")).isEqualTo(FROM_FIFTH_ROW);
        }
    }
}
