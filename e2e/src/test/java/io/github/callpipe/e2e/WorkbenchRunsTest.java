package io.github.callpipe.e2e;

import static io.github.callpipe.e2e.Browser.RUN;
import static io.github.callpipe.e2e.Browser.choose;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import io.github.callpipe.testkit.Network.Fate;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

/** Whatever the user, the network or the database does, the workbench books no payment twice. */
class WorkbenchRunsTest {
    @TempDir
    static Path folder;

    private static Browser page;
    private static Server server;
    private static Database database;
    private static Network toDatabase;
    private static Network toServer;
    private static Served served;

    /** Each test has payments of its own, since the server remembers what it has run. */
    private static int first;

    @BeforeAll
    static void start() throws IOException, InterruptedException {
        page = new Browser(Files.createDirectory(folder.resolve("downloads")));
        server = new Server(Engine.POSTGRESQL);
        database = server.fresh()
                .run(
                        "CREATE TABLE paid (id int, amount numeric, payee text)",
                        "CREATE TABLE gate ()",
                        "CREATE PROCEDURE pay(id int, amount numeric DEFAULT 1, payee text DEFAULT '', INOUT receipt int DEFAULT NULL) LANGUAGE plpgsql AS $$ BEGIN"
                                + " INSERT INTO paid VALUES (id, amount, payee); receipt := -id;"
                                + " IF amount < 0 THEN RAISE 'no negative amounts'; END IF; IF payee = 'gate' THEN PERFORM FROM gate; END IF; END $$");
        toDatabase = new Network(database.port());
        served = new Served(
                Shell.on(folder, database.through(toDatabase.port()).url() + "&prepareThreshold=0"), "--timeout 300");
        toServer = new Network(URI.create(served.address).getPort());
    }

    @AfterAll
    @SuppressWarnings("try") // It is only there to close them all.
    static void stop() throws IOException {
        try (Server own = server;
                Network one = toDatabase;
                Served serving = served;
                Network other = toServer;
                Browser browser = page) {
            // Each is closed, even if another fails.
        }
    }

    @BeforeEach
    void open() throws InterruptedException {
        first += 100_000;
        toServer.decide(message -> Fate.PASS);
        toDatabase.decide(message -> Fate.PASS);
        database.run("TRUNCATE paid");
        page.open("http://127.0.0.1:" + toServer.port() + "/#procedure=public.pay");
    }

    /** @param rest the amount and the payee of a row, by its number */
    private static String payments(int count, IntFunction<String> rest) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(row -> (first + row) + "," + rest.apply(row) + "\n")
                .collect(joining("", "id,amount,payee\n", ""));
    }

    private static Path file(String text) throws IOException {
        return Files.writeString(folder.resolve("payments.csv"), text);
    }

    /** Its row 1,500 waits while the gate is shut. */
    private static void runGatedFile() throws IOException, InterruptedException {
        page.upload(file(payments(2000, row -> row == 1500 ? "1,gate" : "1,Ann")));
        choose(page.the("#commit"), "Every");
        page.press("#run");
        awaitGate();
    }

    private static Connection shutGate() throws SQLException {
        Connection holder = database.connect();
        holder.setAutoCommit(false);
        try (Statement lock = holder.createStatement()) {
            lock.execute("LOCK TABLE gate");
        }
        return holder;
    }

    private static void awaitGate() throws InterruptedException {
        Shell.await(
                "a call waits",
                () -> !database.rows("SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'gate'::regclass")
                        .isEmpty());
    }

    private static void bookedOnce(int count) {
        assertThat(database.value("SELECT count(*), count(DISTINCT id) FROM paid"))
                .isEqualTo(count + "|" + count);
    }

    private static void downloadHas(int count) throws IOException, InterruptedException {
        assertThat(page.download("#download-results-csv", "results.csv")
                        .lines()
                        .map(line -> line.replaceFirst(".*,", "")))
                .containsExactlyElementsOf(IntStream.rangeClosed(0, count)
                        .mapToObj(row -> row == 0 ? "receipt" : "-" + (first + row))
                        .toList());
    }

    private static void loseOnce(Network network, Fate fate, String words) {
        AtomicInteger seen = new AtomicInteger();
        network.decide(message -> message.contains(words) && seen.getAndIncrement() == 0 ? fate : Fate.PASS);
    }

    @Test
    void aDoubleClickAndAHeldKeyMakeOneCallAndASecondIsAskedAbout() throws Exception {
        page.labelled("Value of id").sendKeys("" + first);
        new Actions(page.driver).doubleClick(page.the("#run")).perform();
        page.ends("The call is committed.");
        bookedOnce(1);
        page.labelled("Value of id").sendKeys("1");
        for (int i = 0; i < 30; i++) {
            page.driver.executeCdpCommand(
                    "Input.dispatchKeyEvent",
                    Map.of("type", "keyDown", "key", "Enter", "modifiers", 2, "autoRepeat", i > 0));
        }
        page.sees("#outcome-input", first + "1");
        page.ends("The call is committed.");
        bookedOnce(2);
        page.open(page.driver.getCurrentUrl());
        page.labelled("Value of id").sendKeys(first + "1", RUN);
        page.ends("The same call has been made already.");
        bookedOnce(2);
        page.press("#offer-again");
        page.ends("The call is committed.");
        assertThat(database.value("SELECT count(*) FROM paid")).isEqualTo("3");
    }

    @Test
    void aKeyPressedAsARunEndsDoesNothing() throws Exception {
        try (Connection gate = shutGate()) {
            page.labelled("Value of id").sendKeys("" + first);
            page.labelled("Value of payee").sendKeys("gate");
            page.the("#run").sendKeys(Keys.ENTER);
            awaitGate();
            page.driver.executeScript("document.getElementById('stop').focus()");
            gate.rollback();
        }
        page.ends("The call is committed.");
        String address = page.driver.getCurrentUrl();
        assertThat(page.focused()).isEqualTo(page.the("#outcome-title"));
        new Actions(page.driver).sendKeys(Keys.ENTER, Keys.SPACE).perform();
        assertThat(page.driver.getCurrentUrl()).isEqualTo(address);
        bookedOnce(1);
    }

    @Test
    void aRunOutlivesAReloadAndLostRequestsAndResumesAfterAStop() throws Exception {
        try (Connection gate = shutGate()) {
            runGatedFile();
            toServer.decide(message -> Fate.CUT_BEFORE);
            page.sees("#silence", "keeps asking");
            page.shoot("silent");
            toServer.decide(message -> Fate.PASS);
            page.driver.navigate().refresh();
            page.sees("#progress-text", "of 2,000 rows");
            page.sees("#recent", "running");
            page.until("the form shows", () -> page.the("#work").isDisplayed());
            page.shoot("running");
            page.press("#stop");
            page.ends("Committed: rows 1 to 1000");
            gate.rollback();
        }
        bookedOnce(1000);
        downloadHas(1000);
        page.shoot("stopped");
        loseOnce(toServer, Fate.CUT_AFTER, "\"offer\"");
        page.press("#offer-resume");
        page.ends("Committed: 2,000 rows done.");
        bookedOnce(2000);
        downloadHas(2000);
    }

    @Test
    void aStopBeforeTheFirstAnswerReachesALaterTurn() throws Exception {
        try (Connection gate = shutGate()) {
            runGatedFile();
            page.press("#stop");
            page.press("#offer-resume");
            page.sees("#recent", "running");
            toServer.decide(message -> message.contains("GET /workbench/runs/") ? Fate.CUT_BEFORE : Fate.PASS);
            page.open(page.driver.getCurrentUrl());
            page.sees("#silence", "keeps asking");
            page.the("#stop").sendKeys(Keys.ENTER);
            toServer.decide(message -> Fate.PASS);
            page.sees("#offers", "Resume");
            gate.rollback();
        }
        bookedOnce(1000);
    }

    @Test
    void aLostAnswerIsFoundOut() throws Exception {
        AtomicInteger asked = new AtomicInteger();
        toServer.decide(
                message -> message.contains("\"values\"") && asked.incrementAndGet() <= 3 ? Fate.CUT_AFTER : Fate.PASS);
        page.labelled("Value of id").sendKeys("" + first, RUN);
        page.ends("The call is committed.");
        page.sees("#results-part", "-" + first);
        assertThat(asked).hasValue(4);
        bookedOnce(1);
    }

    @Test
    void aCommitWhoseAnswerIsLostIsFoundOutEitherWay() throws Exception {
        for (Fate fate : new Fate[] {Fate.CUT_AFTER, Fate.CUT_BEFORE}) {
            open();
            try (Connection gate = shutGate()) {
                runGatedFile();
                loseOnce(toDatabase, fate, "COMMIT");
                gate.rollback();
            }
            page.sees("#offers", "Find out");
            page.shoot("doubt");
            downloadHas(1000);
            page.press("#offer-resume");
            page.ends("Committed: 2,000 rows done.");
            bookedOnce(2000);
            downloadHas(2000);

            open();
            try (Connection gate = shutGate()) {
                page.labelled("Value of id").sendKeys("" + first);
                page.labelled("Value of payee").sendKeys("gate", RUN);
                awaitGate();
                loseOnce(toDatabase, fate, "COMMIT");
                gate.rollback();
            }
            page.press("#offer-resume");
            page.ends("The call is committed.");
            page.sees("#results-part", "-" + first);
            bookedOnce(1);
        }
    }

    @Test
    @SuppressWarnings("try") // The gate opens when its server dies.
    void aDatabaseThatGoesDownAndComesBack() throws Exception {
        try (Connection gate = shutGate()) {
            runGatedFile();
            server.kill();
        }
        try {
            page.press("#offer-resume");
            page.ends("Cannot connect");
            page.shoot("down");
        } finally {
            server.restart();
        }
        page.press("#offer-resume");
        page.ends("Committed: 2,000 rows done.");
        bookedOnce(2000);
        downloadHas(2000);
    }

    @Test
    void onceAtTheEndBooksNothingOfAFileWithABadRow() throws Exception {
        page.upload(file(payments(2000, row -> row == 1200 ? "-1,Ann" : "1,Ann")));
        page.press("#rejects");
        choose(page.the("#commit"), "Once");
        page.press("#run");
        page.ends("Nothing is committed.");
        bookedOnce(0);
        choose(page.the("#commit"), "After");
        page.press("#run");
        page.ends("Committed: rows 1 to 1199");
        page.shoot("failed");
        page.press("#offer-reject");
        page.ends("2,000 rows done, of which 1 failed");
        bookedOnce(1999);
    }

    @Test
    void aFileThatWasRunIsPointedOutAndACorrectedOneRunsOnlyTheRest() throws Exception {
        page.upload(file(payments(9, row -> row == 4 ? "-1,Ann" : "1,Ann")));
        page.press("#run");
        page.ends("no negative amounts");
        String failed = page.driver.getCurrentUrl();
        page.upload(file(payments(9, row -> "1,Ann")));
        assertThat(page.the("#outcome").isDisplayed()).isFalse();
        page.sees("#earlier", "An earlier run has made 3 of these 9 calls.");
        page.press("#run");
        page.press("#offer-rest");
        page.ends("Committed: 6 rows done.");
        page.open(failed);
        page.press("#offer-reject");
        page.ends("An earlier run has made 5 of these 6 calls.");
        page.upload(folder.resolve("payments.csv"));
        page.sees("#earlier", "Earlier runs have made 9 of these 9 calls.");
        page.press("#run");
        page.ends("Nothing has been run this time.");
        page.shoot("again");
        bookedOnce(9);
        page.press("#offer-again");
        page.ends("Committed: 9 rows done.");
        assertThat(database.value("SELECT count(*) FROM paid")).isEqualTo("18");
    }

    @Test
    void aRefusedFileTakesThePlaceOfTheLastAndRunsNothing() throws Exception {
        page.upload(file(payments(3, row -> "1,Ann")));
        page.the("#file")
                .sendKeys(Files.writeString(folder.resolve("broken.xlsx"), "no workbook")
                        .toString());
        page.sees("#file-state", "Cannot read broken.xlsx");
        page.press("#run");
        page.sees("#question", "Nothing has been run.");
        bookedOnce(0);
    }

    @Test
    void aGermanFileIsBookedWholeOrNotAtAll() throws Exception {
        String text = payments(9000, row -> row == 8000 ? "1.234,Müller" : "1#5,Ann")
                .replace(',', ';')
                .replace('#', ',');
        page.the("#file")
                .sendKeys(Files.writeString(folder.resolve("de.csv"), text, Charset.forName("windows-1252"))
                        .toString());
        page.sees("#file-state", "To name its encoding, set “Encoding”.");
        page.press("#run");
        page.sees("#question", "Nothing has been run.");
        page.shoot("encoding");
        choose(page.the("#encoding"), "Windows-1252");
        page.sees("#preview-state", "row 8000 (line 8001): parameter amount (numeric): '1.234' may be about 1");
        page.press("#run");
        page.ends("To say which, set “Locale”.\nNo row has run.");
        page.shoot("unreadable");
        bookedOnce(0);
        page.the("#locale").sendKeys("de", RUN);
        page.ends("Committed: 9,000 rows done.");
        assertThat(database.value("SELECT count(*), sum(amount), max(payee) FROM paid"))
                .isEqualTo("9000|14732.5|Müller");
    }
}
