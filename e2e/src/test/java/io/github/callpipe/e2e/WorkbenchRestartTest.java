package io.github.callpipe.e2e;

import static io.github.callpipe.e2e.Browser.RUN;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The workbench remembers its runs, with their results and rejects, whatever becomes of the server. */
class WorkbenchRestartTest {
    @TempDir
    static Path downloads;

    private static Browser page;

    @TempDir
    Path folder;

    private Database database;
    private Served served;

    @BeforeAll
    static void startBrowser() {
        page = new Browser(downloads);
    }

    @AfterAll
    static void stopBrowser() {
        page.close();
    }

    @BeforeEach
    void start() throws IOException, InterruptedException {
        database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE paid (id int, amount numeric)",
                "CREATE TABLE closed (id int)",
                "CREATE PROCEDURE pay(id int, amount numeric, INOUT receipt int DEFAULT NULL) LANGUAGE plpgsql AS $$ BEGIN"
                        + " IF amount < 0 OR id IN (SELECT c.id FROM closed c) THEN RAISE 'not paid'; END IF;"
                        + " IF id = 500 THEN PERFORM pg_advisory_xact_lock(500); END IF;"
                        + " INSERT INTO paid VALUES (id, amount); receipt := -id; END $$",
                "CREATE PROCEDURE pay_now(id int, amount numeric) LANGUAGE plpgsql AS $$ BEGIN CALL pay(id, amount, id); COMMIT; END $$");
        serve("pay");
    }

    @AfterEach
    void stop() {
        served.close();
    }

    private void serve(String routine) throws IOException, InterruptedException {
        served = new Served(Shell.on(folder, database.url()), "");
        page.open(served.address + "/#procedure=public." + routine);
    }

    private void drop(String name, IntStream ids, IntFunction<String> amount) throws IOException, InterruptedException {
        page.upload(Files.writeString(
                folder.resolve(name),
                ids.mapToObj(id -> id + "," + amount.apply(id) + "\n").collect(joining("", "id,amount\n", ""))));
    }

    private void bookedOnce(int count) {
        assertThat(database.value("SELECT count(*), count(DISTINCT id) FROM paid"))
                .isEqualTo(count + "|" + count);
    }

    /** Presses Run, and kills the server and its session while row 500 waits. */
    private void killDuringTheRun() throws SQLException, InterruptedException {
        String locks =
                "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        try (Connection holder = database.connect();
                Statement lock = holder.createStatement()) {
            lock.execute("SELECT pg_advisory_lock(500)");
            page.press("#run");
            Shell.await(
                    "row 500 waits",
                    () -> !database.rows(locks + " AND NOT granted").isEmpty());
            served.close();
            // Left alone, the session might finish the row before it notices that its client has gone.
            database.run(locks.replace("SELECT 1", "SELECT pg_terminate_backend(pid, 30000)") + " AND NOT granted");
        }
    }

    @Test
    void aRunThatWasKilledIsListedAndResumesWithAllItsRows() throws Exception {
        drop("pay.csv", IntStream.rangeClosed(1, 800), id -> id % 50 == 1 ? "-1" : "1");
        page.press("#rejects");
        killDuringTheRun();
        try (Stream<Path> left = Files.list(folder.resolve("tmp"))) {
            assertThat(left).isEmpty();
        }
        serve("pay");
        page.sees("#recent", "stopped");
        page.press("#runs a");
        page.ends("The server stopped during this run.");
        page.shoot("killed");
        page.press("#offer-resume");
        page.ends("Committed: 800 rows done, of which 16 failed");
        bookedOnce(784);
        served.close();
        serve("pay");
        page.press("#runs a");
        assertThat(page.download("#download-results-csv", "results.csv").lines().skip(1))
                .containsExactlyElementsOf(database.rows("SELECT id || ',1,-' || id FROM paid ORDER BY id"));
        assertThat(page.download("#download-rejects-csv", "rejects.csv")).hasLineCount(17);
        try (Stream<Path> kept = Files.walk(folder.resolve(".state"))) {
            assertThat(kept).noneMatch(file -> file.endsWith("input"));
        }
    }

    @Test
    void aKilledRunOfAProcedureThatCommitsIsAskedAbout() throws Exception {
        page.open(served.address + "/#procedure=public.pay_now");
        drop("pay.csv", IntStream.rangeClosed(301, 600), id -> "1");
        killDuringTheRun();
        serve("pay_now");
        drop("pay.csv", IntStream.rangeClosed(301, 600), id -> "1");
        page.press("#run");
        page.ends("A run that was cut off may have made 300 of these 300 calls.");
        page.shoot("cut-off");
        page.press("#offer-resume-other");
        page.ends("299 rows done. The outcome of 1 more row is unknown");
        page.sees("#notes", "row 200");
        page.shoot("unknown");
        bookedOnce(299);
    }

    @Test
    void anyPartOfADoneFileIsAskedAboutUntilItsRunIsForgotten() throws Exception {
        database.run("INSERT INTO closed VALUES (7), (8)");
        drop("pay.csv", IntStream.rangeClosed(1, 1000), id -> "2.5");
        page.press("#rejects");
        page.press("#run");
        page.ends("of which 2 failed");
        database.run("TRUNCATE closed");
        page.press("#retry");
        page.ends("Committed: 2 rows done.");
        served.close();
        serve("pay");

        drop("sorted.csv", IntStream.rangeClosed(1, 1000).map(id -> 1001 - id), id -> "2.50");
        isAsked("Earlier runs have made 1,000 of these 1,000 calls.");
        drop("corrected.csv", IntStream.rangeClosed(1, 1000), id -> id == 1 ? "3" : "2.5");
        isAsked("999 of these 1,000 calls");
        page.shoot("known");
        drop("tail.csv", IntStream.rangeClosed(501, 1000), id -> "2.5");
        isAsked("An earlier run has made 500 of these 500 calls.");
        drop("rejects.csv", IntStream.of(7, 8), id -> "2.5");
        isAsked("An earlier run has made 2 of these 2 calls.");
        bookedOnce(1000);

        page.press("#verdict a");
        page.sees("#outcome-input", "the rejects of pay.csv");
        page.press("#forget");
        page.shoot("forget");
        page.press("#confirm-yes");
        page.until(
                "the run leaves the list", () -> !page.the("#recent").getText().contains("the rejects of"));
        drop("one.csv", IntStream.of(7), id -> "2.5");
        page.the("#run").sendKeys(RUN);
        page.ends("Committed: 1 row done.");
    }

    private static void isAsked(String question) throws InterruptedException {
        page.sees("#earlier", question);
        page.press("#run");
        page.ends(question);
    }

    @Test
    void anotherFileWithTheSameFirstRowLeavesAFailedRunAsItWas() throws Exception {
        database.run("INSERT INTO closed VALUES (300)");
        drop("a.csv", IntStream.rangeClosed(1, 400), id -> "1");
        page.press("#run");
        page.ends("Committed: rows 1 to 299");
        drop("b.csv", IntStream.of(1, 1001, 1002), id -> "1");
        isAsked("1 of these 3 calls");
        page.press("#offer-rest");
        page.ends("Committed: 2 rows done.");
        database.run("TRUNCATE closed");
        drop("a.csv", IntStream.rangeClosed(1, 400), id -> "1");
        isAsked("299 of these 400 calls");
        page.press("#offer-resume-other");
        page.ends("Committed: 400 rows done.");
        bookedOnce(402);
        assertThat(page.download("#download-results-csv", "results.csv")).hasLineCount(401);
    }

    @Test
    void aKilledRunResumesAfterARefusal() throws Exception {
        database.run("INSERT INTO closed VALUES (1)");
        drop("pay.csv", IntStream.rangeClosed(1, 800), id -> "1");
        page.press("#rejects");

        killDuringTheRun();
        database.run("TRUNCATE closed", "ALTER PROCEDURE pay RENAME TO pay_away");
        serve("pay_now");
        page.press("#runs a");
        page.press("#offer-resume");
        page.ends("No further row has run.");
        database.run("ALTER PROCEDURE pay_away RENAME TO pay");
        page.press("#offer-resume");
        page.ends("Committed: 800 rows done, of which 1 failed");
        bookedOnce(799);
    }

    @Test
    void theRestOfAFailedRunCanRunWithOtherSettings() throws Exception {
        database.run("INSERT INTO closed VALUES (3)");
        drop("pay.csv", IntStream.rangeClosed(1, 5), id -> "1");
        page.press("#run");
        page.ends("Committed: rows 1 to 2");
        page.sees("#recent", "2 of 5 rows");
        page.press("#rejects");
        page.press("#run");
        page.sees("#offers-hint", "That run resumes with the settings that it had.");
        page.press("#offer-rest");
        page.ends("Committed: 3 rows done, of which 1 failed");
        bookedOnce(4);
    }
}
