package io.github.callpipe.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a run says that it did, in the terminal, the statistics, the status and the report. */
class AccountTest {
    private static final String LOAD =
            "call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv --stats ~/stats.json";

    @TempDir
    Path folder;

    private Database database;

    /** The procedure fails at every hundredth row. */
    private Shell withRows(int rows) {
        database = Shell.puts(Engine.POSTGRESQL);
        return Shell.on(folder, database.url()).write("in.csv", Shell.numbers(rows));
    }

    private static String outcomes(Shell shell) {
        return Stats.of(shell.read("stats.json")).members("account", "rows", "done", "rejected", "not_run");
    }

    private static String sha256(String text) throws NoSuchAlgorithmException {
        return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    }

    @ParameterizedTest
    @CsvSource({
        "--max-rejects 2, 1, 50000 297 2 49701",
        "--max-rejects 2 --parallel 2 --key n --limit 150 --from-row 101, 3, 50000 149 1 49850",
        "--commit end --max-rejects 1, 1, 50000 0 0 50000",
        "--limit 10 --skip-rows 2-3, 0, 50000 8 0 49992"
    })
    void rowsThatWereNotRunAreCountedToo(String flags, int exit, String expected) {
        Shell shell = withRows(50_000);

        shell.run(LOAD + " " + flags).exits(exit).says("Input: 50,000 rows = ", " not run");

        assertThat(outcomes(shell)).isEqualTo(expected);
    }

    @Test
    void theRestOfAPipeIsNotCounted() {
        Shell shell = withRows(0);

        shell.run("call put --in - --stats ~/stats.json --limit 2 --sum n", Shell.numbers(5))
                .exits(0)
                .says("Input: 2 done + an unknown number not run", "Sum of n: 3 read = 3 done");

        assertThat(outcomes(shell)).isEqualTo("null 2 0 null");
    }

    @Test
    void sumsAreExactAndReadNumbersAsParametersDo() {
        Shell shell = withRows(0)
                .write("in.csv", "n;Net Amount\n1;1.234,50\n100;0,1\n3;\n4;n/a\n5;99999999999999999999,005\n");

        shell.run(LOAD + " --sum net_amount --sum n --locale de").exits(3).says("without 1 value that cannot be read");
        Stats stats = Stats.of(shell.read("stats.json"));

        assertThat(stats.members("sums.Net Amount", "read", "done", "rejected", "not_numbers"))
                .isEqualTo("100000000000000001233.605 100000000000000001233.505 0.100 1");
        assertThat(stats.members("sums.n", "read", "done", "rejected")).isEqualTo("113 13 100");
        shell.run(LOAD + " --sum gross --start-over").exits(2).says("--sum gross names no field");
    }

    @Test
    void aResumedRunSumsTheEarlierRowsEvenIfTheirRunDidNot() {
        Shell shell = withRows(150);
        shell.run("call put --in ~/in.csv --out ~/out.csv").exits(1);

        shell.run(LOAD + " --resume --sum n").exits(3).says("Sum of n: 11325 read = 11225 done + 100 rejected");
    }

    @Test
    void aFolderIsAccountedForWithTheFilesOfEarlierRuns() throws Exception {
        Shell shell = withRows(0);
        Files.createDirectory(folder.resolve("inbox"));
        String line = LOAD.replace("in.csv", "inbox") + " --checkpoint c --sum n";
        shell.write("inbox/a.csv", "n\n1\n100\n").run(line).exits(3);

        shell.write("inbox/b.csv", "n\n2\n3\n200\n").run(line).exits(3).says("first at row 3 of b.csv");

        Stats stats = Stats.of(shell.read("stats.json"));
        assertThat(outcomes(shell)).isEqualTo("5 3 2 0");
        assertThat(stats.members("sums.n", "done", "rejected")).isEqualTo("6 300");
        assertThat(stats.items("runs.0.inputs", "sha256"))
                .containsExactly(sha256("n\n1\n100\n"), sha256("n\n2\n3\n200\n"));
    }

    @ParameterizedTest
    @CsvSource({"1%, 3", "0.99%, 1", "'0,5 %', 1", "101%, 2", "five, 2"})
    void aPercentageLimitsTheRejectsByTheInputsRows(String limit, int exit) {
        withRows(1000).run(LOAD + " --max-rejects '" + limit + "'").exits(exit);
    }

    @Test
    void aPercentageNeedsAnInputThatCanBeCounted() {
        Shell shell = withRows(0);
        String flags = " --rejects ~/bad.csv --max-rejects 1%";

        shell.run("call put --in -" + flags, Shell.numbers(5))
                .exits(2)
                .says("--max-rejects 1% needs the number of rows");
        shell.run("call put --query 'SELECT generate_series(2, 200) n'" + flags)
                .exits(1)
                .says("row 199 failed, and --max-rejects 1% allows no more");
    }

    @Test
    void quietLeavesOnlyErrorsAndNotices() {
        Shell shell = withRows(150);

        assertThat(shell.run(LOAD + " --quiet --limit 101 --when ':n > 99' --keep-if ':n > 99' --say 'saw {n}'")
                        .exits(3)
                        .err())
                .isEqualTo("row 101: saw 101\n");
        assertThat(shell.run("call put --in ~/in.csv --quiet").exits(1).err()).startsWith("callpipe: row 100");
    }

    @Test
    void statusTiesEachRunToItsInputItsUserAndTheFirstRun() throws Exception {
        Shell shell = withRows(150);
        String corrected = Shell.numbers(150).replace("\n100\n", "\n151\n");
        shell.run(LOAD + " --checkpoint c --max-rejects 0").exits(1);
        shell.run(LOAD + " --checkpoint c").exits(3);
        shell.write("in.csv", corrected)
                .run(LOAD + " --checkpoint c --retry-rejects --sum n")
                .exits(0);
        shell.run(LOAD + " --checkpoint c --start-over --limit 1").exits(0);

        Stats status = Stats.of(shell.run("status c --json").exits(0).out());

        String user = database.value("SELECT current_user");
        assertThat(status.items("0.runs", "number", "purpose", "first_run", "continued_by", "user", "inputs.0.sha256"))
                .containsExactly(
                        "4 start 4 [] " + user + " " + sha256(corrected),
                        "3 retry_rejects 1 [] " + user + " " + sha256(corrected),
                        "2 resume 1 [3] " + user + " " + sha256(Shell.numbers(150)),
                        "1 start 1 [2, 3] " + user + " " + sha256(Shell.numbers(150)));
        assertThat(shell.run("status c").out())
                .contains(
                        "run 3 by " + user + ", retries the rejects of run 1", "in.csv, SHA-256 " + sha256(corrected));
    }

    @ParameterizedTest
    @EnumSource
    void aLogFromAnEarlierReleaseGetsItsNewColumn(Engine engine) {
        database = Shell.puts(engine);
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(2));
        shell.run(LOAD + " --checkpoint c").exits(0);
        database.run("ALTER TABLE callpipe_run DROP COLUMN origin_json");
        assertThat(Stats.of(shell.run("status c --json").exits(0).out()).items("0.runs", "purpose"))
                .containsExactly("null");

        shell.run(LOAD + " --checkpoint c --start-over").exits(0);

        assertThat(Stats.of(shell.run("status c --json").out()).items("0.runs", "purpose"))
                .containsExactly("start", "null");
    }

    @Test
    void aRoleThatCannotAddThatColumnStillRuns() {
        Shell owner = withRows(2);
        Shell caller = Shell.on(folder, Shell.asCaller(database));
        owner.run("init --grant-to caller_" + database.name()).exits(0);
        database.run("ALTER TABLE callpipe.callpipe_run DROP COLUMN origin_json");

        caller.run(LOAD + " --checkpoint c").exits(0).says("will not show this run's input and user");

        assertThat(caller.run("status c").exits(0).out()).contains("exit 0", "Input: 2 rows = 2 done");
    }

    @Test
    void aScriptMayHaveColumnsNamedLikeTheVariablesThatCountItsEffects() {
        Shell shell = withRows(50);
        database.run("CREATE TABLE u (watched int CHECK (watched <> 7), counted int, undone int)");

        shell.run("script --sql 'INSERT INTO u (watched) VALUES (:n); UPDATE u SET counted = undone WHERE watched = :n'"
                        + " --in ~/in.csv --rejects ~/bad.csv --dry-run")
                .exits(3)
                .says("Would change u: 49 inserted, 49 updated\n");
    }

    @Test
    void aDryRunSaysIfTheDatabaseCannotTellItsEffects() {
        Shell shell = Shell.on(folder, Shell.puts(Engine.MARIADB).url()).write("in.csv", Shell.numbers(2));

        shell.run(LOAD + " --dry-run").exits(0).says("Would change: unknown");

        assertThat(Stats.of(shell.read("stats.json")).at("effects")).isNull();
    }

    @Test
    void effectsThatMayIncludeUndoneWorkAreCalledUpperBounds() {
        Shell shell = withRows(2);
        database.run(
                "CREATE PROCEDURE try(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); PERFORM 1 / (n - 1);"
                        + " EXCEPTION WHEN division_by_zero THEN NULL; END $$");

        shell.run("call try --in ~/in.csv --dry-run").exits(0).says("Would change t: at most 2 inserted");
    }

    /** The function try inserts a row into t, and rolls that back unless its argument is 2. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            EXECUTE format('SELECT %I(%s)', 'try', n)   | at most 2 inserted
            PERFORM in_other_language(n)                | at most 2 inserted
            DELETE FROM parent WHERE k = n              | at most 2 inserted
            INSERT INTO with_default DEFAULT VALUES     | at most 2 inserted
            PERFORM k FROM with_call                    | at most 2 inserted
            EXECUTE 'INSERT INTO t VALUES ($1)' USING n | 2 inserted
            INSERT INTO t SELECT k FROM child WHERE k = n | 2 inserted
            """)
    void soAreThoseOfAHandlerThatTheSourceDoesNotName(String body, String expected) {
        Shell shell = withRows(2);
        database.run(
                "CREATE FUNCTION try(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n);"
                        + " RETURN 1 / (n / 2); EXCEPTION WHEN division_by_zero THEN RETURN 0; END $$",
                "CREATE LANGUAGE other HANDLER plpgsql_call_handler",
                "CREATE FUNCTION in_other_language(n int) RETURNS int LANGUAGE other AS 'BEGIN RETURN try(n); END'",
                "CREATE TABLE parent (k int PRIMARY KEY); INSERT INTO parent VALUES (1), (2)",
                "CREATE TABLE child (k int REFERENCES parent ON DELETE CASCADE); INSERT INTO child VALUES (1), (2)",
                "CREATE FUNCTION fired() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM try(OLD.k); RETURN OLD; END'",
                "CREATE TRIGGER fired BEFORE DELETE ON child FOR EACH ROW EXECUTE FUNCTION fired()",
                "CREATE TABLE with_default (k int DEFAULT try(1))",
                "CREATE VIEW with_call AS SELECT try(1) AS k",
                "CREATE PROCEDURE work(n int) LANGUAGE plpgsql AS $$ BEGIN " + body + "; END $$");

        shell.run("call work --in ~/in.csv --dry-run").exits(0).says("Would change t: " + expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "TRUNCATE u | Would change u: 5 deleted",
                "TRUNCATE u; INSERT INTO u VALUES (n), (n) | Would change u: 2 inserted, 5 deleted",
                "INSERT INTO u VALUES (n); TRUNCATE u | Would change u: 5 deleted",
                "IF n = 1 THEN TRUNCATE u; END IF; INSERT INTO u VALUES (n) | Would change u: 3 inserted, 5 deleted",
                "IF n = 2 THEN TRUNCATE u; RAISE division_by_zero; END IF; INSERT INTO u VALUES (n) | Would change u: 2 inserted",
                "DROP TABLE u; CREATE TABLE u AS SELECT n AS k | Would change u: 1 inserted, 5 deleted",
                "ALTER TABLE u ALTER k TYPE bigint; DELETE FROM u WHERE k = n | Would change u: 3 deleted",
                "IF n = 1 THEN INSERT INTO u VALUES (n); RAISE division_by_zero; END IF; DROP TABLE IF EXISTS u | Would change u: 5 deleted",
                "TRUNCATE parts | Would change parts: 4 deleted",
                "REFRESH MATERIALIZED VIEW seen | Would change seen: 2 inserted, 2 deleted",
                "LOCK TABLE u | Would change: no rows"
            })
    void effectsIncludeTablesThatAreEmptiedOrRebuilt(String body, String expected) {
        Shell shell = withRows(3);
        database.run(
                "CREATE TABLE u AS SELECT generate_series(1, 5) AS k",
                "CREATE TABLE parts (k int) PARTITION BY LIST (k)",
                "CREATE TABLE odd PARTITION OF parts FOR VALUES IN (1, 3)",
                "CREATE TABLE even PARTITION OF parts DEFAULT",
                "INSERT INTO parts VALUES (1), (2), (3), (4)",
                "CREATE MATERIALIZED VIEW seen AS SELECT generate_series(1, 2)",
                "CREATE PROCEDURE reload(n int) LANGUAGE plpgsql AS $$ BEGIN " + body + "; END $$");

        Shell.Result result = shell.run("call reload --in ~/in.csv --rejects ~/bad.csv --dry-run");

        assertThat(result.err().lines().filter(line -> line.startsWith("Would")))
                .containsExactly(expected);
        assertThat(database.value("SELECT count(*) FROM u")).isEqualTo("5");
    }

    @Test
    void effectsCoverAHookThatEmptiesATableOrCatchesAnError() {
        Shell shell = withRows(2);
        database.run("INSERT INTO t VALUES (7), (8), (9)");
        String line = "run ~/job.yaml --in ~/in.csv --dry-run";

        shell.write("job.yaml", "{steps: [{call: put}], hooks: {before-loop: TRUNCATE t}}")
                .run(line)
                .says("Would change t: 2 inserted, 3 deleted\n");
        shell.write(
                        "job.yaml",
                        "{steps: [{call: put}], hooks: {after-loop: 'DO $$ BEGIN INSERT INTO t VALUES (0); PERFORM 1 / 0;"
                                + " EXCEPTION WHEN division_by_zero THEN NULL; END $$'}}")
                .run(line)
                .says("Would change t: at most 3 inserted\n");
    }

    @Test
    void aDryRunNamesTheTablesWhoseChangesItCannotCount() {
        withRows(2);
        String role = Shell.asCaller(database);
        database.run(
                "CREATE TABLE secret AS SELECT 1 AS k",
                "CREATE OR REPLACE PROCEDURE put(n int, OUT twice int) SECURITY DEFINER LANGUAGE plpgsql"
                        + " AS $$ BEGIN INSERT INTO t VALUES (n); TRUNCATE secret; END $$");
        Shell shell = Shell.on(folder, role);

        shell.run(LOAD + " --dry-run")
                .exits(0)
                .says("Would change t: 2 inserted\n", "Would change secret: an unknown number of rows\n");

        assertThat(Stats.of(shell.read("stats.json")).at("effects_uncounted_tables"))
                .isEqualTo(List.of("secret"));
    }

    @Test
    void aDryRunNamesAForeignTableThatItWrites() {
        Shell shell = withRows(2);
        database.run(
                "CREATE EXTENSION postgres_fdw",
                "CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '"
                        + database.port() + "', dbname '" + database.name() + "')",
                "CREATE USER MAPPING FOR CURRENT_USER SERVER here OPTIONS (user '"
                        + database.value("SELECT current_user") + "')",
                "CREATE FOREIGN TABLE far (n int) SERVER here OPTIONS (table_name 't')");

        shell.run("script --sql 'INSERT INTO far VALUES (:n)' --in ~/in.csv --dry-run")
                .exits(0)
                .says("Would change far: an unknown number of rows\n");
    }

    @Test
    void aFolderKeepsTheRejectsOfEarlierRunsInItsAccount() {
        withRows(0);
        database.run(
                "CREATE PROCEDURE half(n int) LANGUAGE plpgsql AS $$ BEGIN IF n = 3 THEN RAISE 'no threes'; END IF;"
                        + " INSERT INTO t VALUES (n); COMMIT; IF n = 2 THEN RAISE 'no twos'; END IF; END $$");
        Shell shell = Shell.on(folder, database.url()).write("drop1.csv", Shell.numbers(3));
        String line = "call half --in ~/drop*.csv --checkpoint c --rejects ~/bad.csv --sum n";
        shell.run(line).exits(3).says("Input: 3 rows = 1 done + 2 rejected");

        shell.write("drop2.csv", "n\n10\n")
                .run(line)
                .exits(0)
                .says("Input: 4 rows = 2 done + 2 rejected", "Sum of n: 16 read = 11 done + 5 rejected");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --parallel 2", " --batch 1"})
    void aFolderCountsTheConditionsOfTheFilesThatAreStillThere(String flags) throws Exception {
        Shell shell = withRows(0).write("drop1.csv", "n\n1\n2\n11\n").write("drop2.csv", "n\n3\n100\n12\n21\n");
        String line = "call put --in ~/drop*.csv --checkpoint c --rejects ~/bad.csv --stats ~/stats.json"
                + " --when ':n > 10' --keep-if ':n < 20'" + flags;
        shell.run(line).exits(3);
        Files.delete(folder.resolve("drop1.csv"));

        shell.write("drop3.csv", "n\n4\n22\n23\n").run(line).exits(0);

        assertThat(Stats.of(shell.read("stats.json")).members("account", "done", "kept_from_step", "without_output"))
                .isEqualTo("6 2 3");
    }

    @Test
    void aResumedFolderHasTheCausesOfTheRunThatFailed() throws Exception {
        Shell shell = withRows(0).write("drop1.csv", "n\n100\n1\n200\n2\n");
        String line = "call put --in ~/drop*.csv --checkpoint c --rejects ~/bad.csv";
        shell.write("drop0.csv", "n\n7\n").run(line + " --max-rejects 1").exits(1);
        Files.delete(folder.resolve("drop0.csv"));

        shell.run(line).exits(3).says("Rejected: 2 rows, first at row 1 of drop1.csv: no hundreds");
    }

    @Test
    void effectsStayExactAmongThousandsOfTables() {
        Shell shell = withRows(5000);
        database.run("DO $$ BEGIN FOR i IN 1..1000 LOOP EXECUTE 'CREATE TABLE other' || i || ' ()'; END LOOP; END $$");

        shell.run(LOAD + " --dry-run").exits(3).says("Would change t: 4,950 inserted\n");
    }

    @Test
    void theReportShowsUsersTextAsTextAndNoPassword() throws Exception {
        withRows(0);
        String name = "<img src=x onerror=alert(1)>.csv";
        Shell shell = Shell.on(folder, database.url().replaceFirst("@", ":hunter2@"))
                .write(name, "n,</td><script>\n1,2\n<script>alert(2)</script>,3\n");

        shell.run("call put --in '~/" + name + "' --rejects ~/bad.csv --sum '</td><script>' --report ~/report.html")
                .exits(3);

        assertThat(shell.read("report.html")).doesNotContain("hunter2", "<script", "<img", "http:", "https:");
        try (Browser browser = new Browser(folder)) {
            browser.driver.get(folder.resolve("report.html").toUri().toString());
            assertThat(browser.the("body").getText())
                    .contains("The run finished, with 1 reject.", name, sha256(shell.read(name)))
                    .contains("</td><script> 5 2 3 0 0 0", "'<script>alert(2)</script>' is not a number");
            assertThat(browser.the("polygon").getSize().getWidth()).isPositive();
        }
    }

    @Test
    void theReportIsWrittenAfterAFailureButNotAfterARefusal() {
        Shell shell = withRows(150);
        String line = "call put --in ~/in.csv --report ~/report.html";

        shell.run(line).exits(1);
        String report = shell.read("report.html");
        shell.run(line).exits(2);
        shell.run(line.replace("report.html", "in.csv")).exits(2).says("the same file");

        assertThat(report)
                .contains("The run ended early.", "Committed: rows 1 to 99")
                .isEqualTo(shell.read("report.html"));
    }
}
