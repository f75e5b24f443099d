package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The same command a second time, with no name for its checkpoint. */
class RerunTest {
    private static final String LOAD = "call put --in ~/in.csv --out ~/out.csv";
    private static final String WITH_REJECTS = LOAD + " --rejects ~/bad.csv";

    @TempDir
    Path folder;

    private Database database;
    private Shell shell;

    /** Where a run without a name for its checkpoint keeps it. */
    enum Place {
        POSTGRESQL,
        MARIADB,
        THIS_MACHINE
    }

    private void begin(Place place, int... numbers) {
        database = Shell.puts(place == Place.MARIADB ? Engine.MARIADB : Engine.POSTGRESQL);
        shell = Shell.on(folder, place == Place.THIS_MACHINE ? Shell.asCaller(database) : database.url());
        input(numbers);
    }

    private void input(int... numbers) {
        shell.write("in.csv", IntStream.of(numbers).mapToObj(n -> n + "\n").collect(joining("", "n\n", "")));
    }

    private static String output(int... numbers) {
        return IntStream.of(numbers).mapToObj(n -> n + "," + 2 * n + "\n").collect(joining("", "n,twice\n", ""));
    }

    private void assertBooked(int... numbers) {
        assertThat(database.rows("SELECT n FROM t ORDER BY n"))
                .map(Integer::valueOf)
                .containsExactlyElementsOf(
                        IntStream.of(numbers).sorted().boxed().toList());
    }

    private void assertNoRecord() throws IOException {
        assertThat(shell.run("status --json").exits(0).out().strip()).matches("\\[\\s*]");
        if (database.value(
                        "SELECT count(*) FROM information_schema.tables WHERE table_name = 'callpipe_journal' AND table_schema IN ('public', '"
                                + database.name() + "')")
                .equals("1")) {
            assertThat(database.value("SELECT count(*) FROM callpipe_journal")).isEqualTo("0");
        }
        try (Stream<Path> files = Files.walk(folder)) {
            assertThat(files.filter(file -> file.toString().contains(".state/callpipe/auto-")))
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource
    void afterAFailureItIsRefusedUntilToldToResume(Place place) throws IOException {
        begin(place, 1, 2, 100, 4);
        shell.run(LOAD).exits(1).says("Committed: rows 1 to 2", "out.csv --resume");
        input(1, 2, 3, 4);
        shell.run(LOAD).exits(2).says("did not finish", "Committed: rows 1 to 2", "--resume", "--start-over");
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 2));
        input(1, 7, 3, 4);
        for (String flag : List.of("", " --resume", " --retry-rejects")) {
            shell.run(LOAD + flag).exits(2).says("have changed, beginning with row 2", "--start-over");
        }
        input(1, 2, 3, 4);
        shell.run(LOAD + " --resume").exits(0).says("Resuming after row 2");
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 2, 3, 4));
        assertBooked(1, 2, 3, 4);
        assertNoRecord();
        shell.run(LOAD + " --retry-rejects").exits(2).says("nothing to retry");
        shell.run(LOAD + " --resume").exits(0);
        assertBooked(1, 1, 2, 2, 3, 3, 4, 4);
    }

    @ParameterizedTest
    @EnumSource
    void afterRejectsOnlyTheyAreRunAgain(Place place) throws IOException {
        begin(place, 1, 100, 3, 200, 5);
        shell.run(WITH_REJECTS).exits(3);
        shell.run(WITH_REJECTS).exits(2).says("ended with 2 rejects", "--retry-rejects", "--start-over");
        input(1, 2, 3, 200, 5);
        shell.run(WITH_REJECTS + " --resume").exits(3).says("nothing was run");
        assertThat(shell.wholeLines("bad.csv")).hasSize(3);
        shell.run(WITH_REJECTS + " --retry-rejects").exits(3).says("2 rows read");
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 3, 5, 2));
        assertThat(shell.wholeLines("bad.csv")).hasSize(2).last().asString().startsWith("200,4,45000");
        input(1, 2, 3, 4, 5);
        shell.run(WITH_REJECTS + " --retry-rejects").exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 3, 5, 2, 4));
        assertThat(shell.wholeLines("bad.csv")).hasSize(1);
        assertBooked(1, 2, 3, 4, 5);
        assertNoRecord();
    }

    @ParameterizedTest
    @EnumSource
    void aRetryThatFailsIsResumedLikeAnyRun(Place place) {
        begin(place, 100, 2, 200, 300, 400, 6);
        shell.run(WITH_REJECTS + " --max-rejects 3").exits(1);
        input(1, 2, 200, 300, 5, 6);
        shell.run(WITH_REJECTS + " --retry-rejects --max-rejects 1")
                .exits(1)
                .says("Committed in this run: 2 rows", "--resume");
        input(1, 2, 200, 4, 5, 6);
        shell.run(WITH_REJECTS + " --resume").exits(3);
        assertThat(shell.read("out.csv")).isEqualTo(output(2, 1, 4, 5, 6));
        assertThat(shell.wholeLines("bad.csv")).hasSize(2).last().asString().startsWith("200,3,");
        assertBooked(1, 2, 4, 5, 6);
    }

    @Test
    void anotherInputAfterRejectsRunsInFullWithItsHook() {
        begin(Place.POSTGRESQL, 1, 100);
        shell.write("job.yaml", "{steps: [{call: put}], hooks: {before-loop: INSERT INTO t VALUES (0)}}");
        String line = "run ~/job.yaml --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv";
        shell.run(line).exits(3);
        shell.run(line + " --retry-rejects").exits(3);
        input(7, 8);
        shell.run(line + " --retry-rejects").exits(2).says("a different input");
        shell.run(line).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(output(7, 8));
        assertBooked(0, 0, 1, 7, 8);
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 2000})
    void anInputFromWhichARejectWasDeletedIsNotTakenForAnother(int rows) {
        begin(
                Place.POSTGRESQL,
                IntStream.rangeClosed(1, rows)
                        .map(n -> n == rows - 1 ? 100 : 2 * n + 1)
                        .toArray());
        shell.run(WITH_REJECTS).exits(3);
        input(IntStream.rangeClosed(1, rows)
                .filter(n -> n != rows - 1)
                .map(n -> 2 * n + 1)
                .toArray());
        shell.run(WITH_REJECTS).exits(2).says("in other places", "--start-over");
        assertThat(database.value("SELECT count(*) FROM t")).isEqualTo(Integer.toString(rows - 1));
    }

    @Test
    void newRowsAfterRejectsAreNotSkippedInSilence() {
        begin(Place.POSTGRESQL, 1, 100);
        shell.run(WITH_REJECTS).exits(3);
        input(1, 2, 3);
        shell.run(WITH_REJECTS + " --resume").exits(2).says("row 3 is the first new one", "--retry-rejects");
        shell.run(WITH_REJECTS + " --retry-rejects").exits(0);
        assertBooked(1, 2, 3);
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL, -",
        "POSTGRESQL, out.xlsx",
        "MARIADB, out.parquet",
        "POSTGRESQL, out.json",
        "THIS_MACHINE, -",
        "THIS_MACHINE, out.xlsx"
    })
    void anOutputThatCannotBeCutBackIsWrittenAnew(Place place, String out) throws IOException {
        begin(place, 1, 100, 3, 200, 5);
        String line = "call put --in ~/in.csv --rejects ~/bad.xlsx" + (out.equals("-") ? "" : " --out ~/" + out);
        UnaryOperator<Shell.Result> shown = result ->
                out.equals("-") ? result : shell.run("script --db demo --sql 'VALUES 1' --counts '' --in ~/" + out);
        shell.run(line + " --max-rejects 1").exits(1);
        input(1, 100, 3, 4, 5);
        shown.apply(shell.run(line + " --resume").exits(3)).prints(output(1, 3, 4, 5));
        shown.apply(shell.run(line + " --resume").exits(3)).prints(output(1, 3, 4, 5));
        assertThat(shell.run("select 'VALUES 1' --db demo --in ~/bad.xlsx")
                        .exits(0)
                        .out())
                .hasLineCount(2)
                .contains("100,");
        input(1, 2, 3, 4, 5);
        shown.apply(shell.run(line + " --retry-rejects").exits(0)).prints(output(1, 3, 4, 5, 2));
        assertBooked(1, 2, 3, 4, 5);
        assertNoRecord();
    }

    @Test
    void rowsThatWentToStandardOutputMayGoToAFileOnResuming() {
        begin(Place.POSTGRESQL, 1, 100);
        shell.run("call put --in ~/in.csv").exits(1).prints(output(1));
        input(1, 2);
        shell.run(LOAD + " --resume").exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 2));
    }

    @Test
    void aTableOnAnotherConnectionGetsEachRowOnce() {
        begin(Place.POSTGRESQL, 1, 100, 3);
        Database other = Database.fresh(Engine.POSTGRESQL, "CREATE TABLE results (n int, twice int)");
        String line = LOAD + " --out-table results --out-db " + other.url();
        shell.run(line).exits(1).says("--resume");
        input(1, 2, 3);
        shell.run(line + " --resume").exits(0);
        assertThat(other.rows("SELECT n FROM results ORDER BY n")).containsExactly("1", "2", "3");
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 2, 3));
    }

    @ParameterizedTest
    @EnumSource
    void severalConnectionsResumeAndRetry(Place place) {
        begin(place, IntStream.rangeClosed(1, 450).toArray());
        String line = WITH_REJECTS + " --parallel 3";
        shell.run(line + " --max-rejects 2").exits(1);
        shell.run(line + " --resume").exits(3);
        int[] good = IntStream.rangeClosed(1, 450).filter(n -> n % 100 != 0).toArray();
        assertThat(shell.read("out.csv")).isEqualTo(output(good));
        input(IntStream.rangeClosed(1, 450)
                .map(n -> n % 100 == 0 ? 1001 + n : n)
                .toArray());
        shell.run(line + " --retry-rejects").exits(0).says("4 rows read");
        assertBooked(IntStream.concat(IntStream.of(good), IntStream.of(1101, 1201, 1301, 1401))
                .toArray());
    }

    @ParameterizedTest
    @EnumSource
    void aRunThatCommittedNothingLeavesNoRecord(Place place) throws IOException {
        begin(place, 100, 200);
        shell.run(LOAD).exits(1);
        shell.run(WITH_REJECTS).exits(3);
        input(1, 100);
        shell.run(LOAD + " --commit end").exits(1);
        assertNoRecord();
    }

    @Test
    void aRoutineThatOnlyReadsNeedsNoTables() {
        begin(Place.POSTGRESQL, 1, 0);
        database.run("CREATE FUNCTION inverse(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1 / n; END'");
        for (int run = 0; run < 2; run++) {
            shell.run("call inverse --in ~/in.csv").exits(1).prints("n,result\n1,1\n");
        }
        assertThat(database.value("SELECT count(*) FROM pg_tables WHERE tablename LIKE 'callpipe%'"))
                .isEqualTo("0");
    }

    @Test
    void aWriteThatNoSourceShowsIsNotRepeatedEither() {
        begin(Place.POSTGRESQL, 1, 0);
        database.run(
                "CREATE FUNCTION hidden() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (7) RETURNING n'",
                "CREATE VIEW harmless AS SELECT hidden() AS seven",
                "CREATE FUNCTION look(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT seven FROM harmless) / n; END'");
        shell.run("call look --in ~/in.csv").exits(1);
        shell.run("call look --in ~/in.csv").exits(2).says("--start-over");
        assertBooked(7);
        input(1, 2);
        shell.run("call look --in ~/in.csv --from-row 2").exits(0);
        shell.run("call look --in ~/in.csv").exits(0);
    }

    @ParameterizedTest
    @EnumSource
    void goingOnByHandKeepsTheOutputAndEndsTheEarlierRun(Place place) {
        begin(place, 1, 100, 3);
        shell.run(LOAD).exits(1);
        shell.run(LOAD + " --from-row 3").exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 3));
        shell.run(LOAD + " --resume").exits(2).says("--from-row 3 has continued it");
        input(8, 9);
        shell.run(LOAD + " --resume").exits(0);
        assertBooked(1, 3, 8, 9);
    }

    @ParameterizedTest
    @EnumSource
    void goingOnByHandWithoutSuccessLeavesTheEarlierRunAsItWas(Place place) {
        begin(place, 1, 100, 3);
        shell.run(LOAD).exits(1);
        shell.run(LOAD + " --from-row 2").exits(1);
        shell.run(LOAD).exits(2).says("--resume");
        input(1, 2, 3);
        shell.run(LOAD + " --from-row 2 --resume").exits(0);
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 2, 3));
    }

    @ParameterizedTest
    @EnumSource
    void startingOverFromALaterRowKeepsTheResultsBeforeThatRow(Place place) {
        begin(place, 1, 100, 3, 100);
        shell.run(LOAD).exits(1);
        shell.run(LOAD + " --from-row 3").exits(1);
        input(1, 100, 3, 4);
        shell.run(LOAD + " --from-row 3 --start-over").exits(0);
        assertBooked(1, 3, 3, 4);
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 3, 3, 4));
    }

    @Test
    void goingOnByHandRepeatsNoRowThatAnotherConnectionCommitted() {
        begin(Place.POSTGRESQL, 100, 2, 3, 4);
        database.run(
                "CREATE PROCEDURE late(n int, OUT twice int) LANGUAGE plpgsql AS $$ BEGIN"
                        + " WHILE n = 100 AND NOT EXISTS (TABLE t) LOOP PERFORM pg_sleep(0.01); END LOOP; CALL put(n, twice); END $$");
        String line = LOAD.replace("put", "late") + " --parallel 2";
        shell.run(line).exits(1);
        shell.run(line + " --from-row 2").exits(2).says("has also committed row 2", "--resume");
    }

    @Test
    void filesThatOtherRunsAddToKeepTheirRows() {
        begin(Place.POSTGRESQL, 1, 100, 200, 4);
        String line = WITH_REJECTS + " --append";
        shell.write("other.csv", "n\n7\n700\n")
                .run(line.replace("in.csv", "other.csv"))
                .exits(3);
        shell.run(line + " --max-rejects 1").exits(1);
        shell.write("third.csv", "n\n8\n")
                .run(line.replace("in.csv", "third.csv"))
                .exits(0);
        shell.run(line + " --resume").exits(3);
        input(1, 2, 200, 4);
        shell.run(line + " --retry-rejects").exits(3);
        assertThat(shell.read("out.csv")).isEqualTo(output(7, 1, 8, 4, 2));
        assertThat(shell.wholeLines("bad.csv"))
                .map(reject -> reject.replaceFirst(",.*", ""))
                .containsExactly("n", "700", "200");
    }

    @ParameterizedTest
    @ValueSource(strings = {"A", "B"})
    void aCorrectedKeyMayNotJoinAGroupThatIsDone(String key) {
        begin(Place.POSTGRESQL);
        database.run(
                "CREATE PROCEDURE put_all(n int[]) LANGUAGE plpgsql AS $$ DECLARE x int; y int; BEGIN FOREACH x IN ARRAY n LOOP CALL put(x, y); END LOOP; END $$");
        String line = WITH_REJECTS.replace("put", "put_all") + " --per k";
        shell.write("in.csv", "k,n\nA,1\nX,100\nB,3\n").run(line).exits(3);
        shell.write("in.csv", "k,n\nA,1\n" + key + ",2\nB,3\n")
                .run(line + " --retry-rejects")
                .exits(2)
                .says("both rows that are done and rows that are not");
        assertBooked(1, 3);
    }

    @Test
    void aHookWhoseWorkIsCommittedIsNotSkippedInSilence() {
        begin(Place.POSTGRESQL, 100);
        shell.write("job.yaml", "{steps: [{call: put}], in: in.csv, hooks: {before-loop: INSERT INTO t VALUES (0)}}")
                .run("run ~/job.yaml")
                .exits(1);
        input(1);
        shell.run("run ~/job.yaml").exits(2).says("Some of its work is committed");
        shell.run("run ~/job.yaml --resume").exits(0);
        assertBooked(0, 1);
    }

    @Test
    void aFailureBeforeTheCheckpointIsOpenedOffersNoFirstRow() {
        begin(Place.POSTGRESQL, 1);
        shell.write("job.yaml", "{steps: [{call: put}], in: in.csv, hooks: {after-open: SELECT 1 / 0}}");
        assertThat(shell.run("run ~/job.yaml --checkpoint c")
                        .exits(1)
                        .says("same command")
                        .err())
                .doesNotContain("--from-row");
    }

    @Test
    void aDryRunReadsTheRecordOnThisMachine() {
        begin(Place.THIS_MACHINE, 1, 100, 3);
        shell.run(LOAD).exits(1);
        shell.run(LOAD + " --resume --dry-run").exits(1);
        input(1, 2, 3);
        shell.run(LOAD + " --resume --dry-run").exits(0);
        shell.run(LOAD + " --resume").exits(0);
        assertBooked(1, 2, 3);
    }

    @Test
    void startingOverOrDoingWithoutRunsEveryRow() {
        begin(Place.POSTGRESQL, 1, 100);
        shell.run(LOAD).exits(1);
        shell.run(LOAD + " --resume --start-over").exits(1);
        shell.run(LOAD + " --no-checkpoint").exits(1).says("--from-row 2");
        assertBooked(1, 1, 1);
        shell.run(LOAD + " --no-checkpoint --resume").exits(2);
        shell.run("call put --query 'SELECT 1 AS n' --resume").exits(2).says("--once-per");
    }

    @ParameterizedTest
    @ValueSource(strings = {" --resume", " --checkpoint c", " --checkpoint c --once-per n"})
    void aDryRunReadsTheCheckpointAndLeavesIt(String flags) {
        begin(Place.POSTGRESQL, 1, 100, 3);
        shell.run(LOAD + flags + " --limit 1 --dry-run").exits(0);
        assertThat(database.value("SELECT count(*) FROM pg_tables WHERE tablename LIKE 'callpipe%'"))
                .isEqualTo("0");
        shell.run(LOAD + flags + " --start-over").exits(1);
        input(1, 2, 3);
        String stored = database.value("SELECT * FROM callpipe_checkpoint");
        shell.run(LOAD + flags + " --dry-run").exits(0);
        assertThat(shell.read("out.dry-run.csv")).isEqualTo(output(2, 3));
        assertThat(database.value("SELECT * FROM callpipe_checkpoint")).isEqualTo(stored);
        shell.run(LOAD + flags).exits(0);
        assertBooked(1, 2, 3);
    }

    @Test
    void aCheckpointWithANameRetriesItsRejectsToo() {
        begin(Place.POSTGRESQL, 1, 100, 3);
        String line = WITH_REJECTS + " --checkpoint c";
        shell.run(line).exits(3);
        input(1, 2, 3);
        shell.run(line).exits(2).says("in rows that were rejected", "--retry-rejects");
        shell.run(line + " --retry-rejects").exits(0);
        shell.run(line).exits(0).says("nothing was run");
        shell.run(line + " --retry-rejects").exits(2).says("nothing to retry");
        assertThat(shell.read("out.csv")).isEqualTo(output(1, 3, 2));
        assertThat(database.value("SELECT count(*) FROM callpipe_journal")).isEqualTo("0");
    }

    @Test
    void aFolderRetriesTheRejectsOfItsFiles() {
        begin(Place.POSTGRESQL);
        shell.write("inbox/a.csv", "n\n1\n100\n").write("inbox/b.csv", "n\n200\n4\n");
        String line = "call put --in ~/inbox --out ~/out.csv --rejects ~/bad.csv --checkpoint c";
        shell.run(line).exits(3);
        shell.write("inbox/a.csv", "n\n1\n2\n");
        shell.run(line).exits(2).says("rows of a.csv that were rejected have changed", "--retry-rejects");
        shell.run(line + " --retry-rejects").exits(3);
        assertThat(shell.wholeLines("bad.csv")).hasSize(2).last().asString().startsWith("200,1,");
        shell.run(line).exits(0);
        assertBooked(1, 2, 4);
        assertThat(shell.run("status c").out()).contains("4 rows done, 1 reject");
    }

    @Test
    void aRejectThatKeptWorkIsNotRetried() {
        begin(Place.POSTGRESQL, 1, 100, 3);
        database.run(
                "CREATE PROCEDURE half(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); COMMIT; IF n = 100 THEN RAISE 'late'; END IF; END $$");
        String line = WITH_REJECTS.replace("put", "half");
        shell.run(line).exits(3);
        shell.run(line + " --retry-rejects").exits(3).says("Not running row 2 again");
        assertThat(shell.wholeLines("bad.csv")).hasSize(2).last().asString().contains(",false,");
        assertBooked(1, 3, 100);
    }

    @Test
    void aRoutineThatChangesItsRoleKeepsItsRecordOnThisMachine() {
        begin(Place.POSTGRESQL, 1, 100, 3);
        Shell.asCaller(database);
        database.run(
                "CREATE PROCEDURE for_tenant(n int, OUT twice int) LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('SET LOCAL ROLE %I', 'caller_' || current_database()); CALL put(n, twice); END $$");
        String line = LOAD.replace("put", "for_tenant") + " --resume";
        shell.run(line).exits(1).says("row 2 (line 3) failed: no hundreds");
        input(1, 2, 3);
        shell.run(line).exits(0);
        assertBooked(1, 2, 3);
    }

    @Test
    void theRecordOnThisMachineIsItsOwnersAlone() throws IOException {
        begin(Place.THIS_MACHINE, 1, 100);
        shell.run("call put --in ~/in.csv").exits(1);
        try (Stream<Path> files = Files.walk(folder.resolve(".state/callpipe"))) {
            assertThat(files.toList())
                    .hasSizeGreaterThan(4)
                    .allSatisfy(file -> assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                            .endsWith("------"));
        }
    }

    @Test
    void withNeitherTablesNorAFolderTheRunIsRefused() {
        begin(Place.THIS_MACHINE, 1);
        shell.write(".state", "no folder").run(LOAD).exits(2).says("callpipe init", "--no-checkpoint");
        assertBooked();
    }

    /** InnoDB locks the record that follows a range, which may belong to another run. */
    @ParameterizedTest
    @ValueSource(strings = {"", " --commit 2", " --commit end", " --parallel 2", " --checkpoint keyed --once-per n"})
    void aRunNeedsNoLockOnTheRecordsThatOtherRunsAreWriting(String flags) throws SQLException {
        begin(Place.MARIADB, 1, 100, 3);
        shell.run("init --schema " + database.name()).exits(0);
        try (Connection others = database.connect();
                Statement statement = others.createStatement()) {
            others.setAutoCommit(false);
            statement.execute("INSERT INTO callpipe_journal (journal, writer, entry, format_version, content)"
                    + " VALUES (-1, 1, 0, 3, '0'), (" + Long.MAX_VALUE + ", 1, 0, 3, '0')");
            statement.execute(
                    "INSERT INTO callpipe_mark (id, format_version, done_at) VALUES ('+', 2, 0), ('z', 2, 0)");
            shell.run(WITH_REJECTS + flags).exits(3);
            shell.run(WITH_REJECTS + flags + " --start-over").exits(3);
            input(1, 2, 3);
            shell.run(WITH_REJECTS + flags + " --retry-rejects").exits(0);
        }
        assertBooked(1, 1, 2, 3, 3);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void runsOfOtherInputsDoNotStandInEachOthersWay(Place place) throws Exception {
        begin(place, 1);
        shell.run(LOAD).exits(0);
        // Each hook keeps its run's start uncommitted while the other runs start.
        String pause = place == Place.MARIADB ? "DO SLEEP(0.3)" : "SELECT pg_sleep(0.3)";
        shell.write("job.yaml", "{steps: [{call: put}], hooks: {before-loop: '" + pause + "'}}");
        List<Callable<Shell.Result>> runs = new ArrayList<>();
        for (int n = 2; n <= 7; n++) {
            String input = n + ".csv";
            String line = "run ~/job.yaml --in ~/" + input + " --out ~/out" + input + " --rejects ~/bad" + input;
            shell.write(input, "n\n" + n + "\n100\n");
            runs.add(() -> {
                shell.run(line).exits(3);
                shell.run(line + " --retry-rejects").exits(3);
                return shell.run(line + " --start-over").exits(3);
            });
        }
        ExecutorService pool = Executors.newFixedThreadPool(runs.size());
        try {
            for (Future<Shell.Result> run : pool.invokeAll(runs)) {
                run.get();
            }
        } finally {
            pool.shutdown();
        }
        assertBooked(1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7);
    }
}
