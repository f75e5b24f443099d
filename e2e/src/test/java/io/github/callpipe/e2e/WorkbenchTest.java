package io.github.callpipe.e2e;

import static io.github.callpipe.e2e.Browser.CLEAR;
import static io.github.callpipe.e2e.Browser.RUN;
import static io.github.callpipe.e2e.Browser.choose;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;

/** The workbench's forms, in Chromium. */
class WorkbenchTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    @TempDir
    static Path folder;

    private static Browser page;
    private static Database database;
    private static Shell shell;
    private static Served served;

    @BeforeAll
    static void start() throws IOException, InterruptedException {
        page = new Browser(Files.createDirectory(folder.resolve("downloads")));
        database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (v text)",
                "CREATE TYPE mood AS ENUM ('glad', 'so so')",
                "CREATE DOMAIN feeling AS mood",
                "CREATE TYPE item AS (sku text, qty int)",
                "CREATE PROCEDURE note(m feeling, ok boolean, day date, l item, ls item[], j jsonb) BEGIN ATOMIC INSERT INTO t VALUES (concat_ws('|', m, ok, day, l, ls, j)); END",
                "CREATE PROCEDURE note(m mood) BEGIN ATOMIC INSERT INTO t VALUES (m::text); END",
                "CREATE PROCEDURE memo(amount numeric, a text, b text DEFAULT 'usual') BEGIN ATOMIC INSERT INTO t VALUES (format('%s %L %L', amount, a, b)); END",
                "COMMENT ON PROCEDURE memo IS '" + MARKUP + "'",
                "CREATE FUNCTION echo(v text) RETURNS text RETURN v",
                "CREATE FUNCTION book(id int, lines item[]) RETURNS text BEGIN ATOMIC INSERT INTO t VALUES (id || ' ' || lines::text); SELECT CASE id WHEN 2 THEN 'FULL' ELSE 'OK' END; END",
                "CREATE FUNCTION report(wide boolean) RETURNS refcursor LANGUAGE plpgsql STRICT AS $$ DECLARE c refcursor; BEGIN INSERT INTO t VALUES ('probed');"
                        + " IF wide THEN OPEN c FOR SELECT 1 AS a, 0.25 AS share, 'x' AS more; ELSE OPEN c FOR SELECT 1 AS a, 0.25 AS share; END IF; RETURN c; END $$");
        shell = Shell.on(folder, database.url())
                .write(
                        "greet.yaml",
                        "locale: de\nsteps:\n  - {call: echo, map: {v: who}, result: a}\n  - call: memo\n");
        served = new Served(shell, "--job greet.yaml");
    }

    @AfterAll
    static void stop() {
        if (page != null) {
            page.close();
        }
        if (served != null) {
            served.close();
        }
    }

    @BeforeEach
    void empty() {
        database.run("TRUNCATE t");
        page.setWidth(1280);
    }

    private static void find(String name) throws InterruptedException {
        page.the("#search").sendKeys(CLEAR, name);
        page.sees("#routines", name);
        page.the("#search").sendKeys(Keys.ENTER);
        page.sees("#name", name);
    }

    private static void type(CharSequence... keys) {
        new Actions(page.driver).sendKeys(keys).perform();
    }

    private static String held() {
        return database.value("SELECT v FROM t");
    }

    @Test
    void fromFindingARoutineToDownloadingItsRejects(@TempDir Path own) throws Exception {
        Shell demo = new Shell(own, Map.of())
                .write("token", "word")
                .write(
                        "orders.csv",
                        Files.readString(Shell.PROJECT.resolve("examples/orders.csv"))
                                .replace("qty", "pieces"));
        try (Served guarded = new Served(demo, "--db demo --token-file token")) {
            page.open(guarded.address);
            page.sees("#sign-in", "token");
            page.shoot("token");
            page.the("#token").sendKeys("wrong", Keys.ENTER);
            page.sees("#sign-in", "That was not its token");
            page.openWithToken(guarded.address, "word");
            page.sees("#routines", "QUOTE");
            page.press("#openapi");
            page.sees("body", "/SHOP.QUOTE");
            page.driver.navigate().back();
            page.sees("#routines", "QUOTE");
            page.forgetToken();
            page.the("#token").sendKeys("word", Keys.ENTER);
            page.sees("#routines", "QUOTE");
            page.shoot("welcome");
            page.the("#search").sendKeys("nothing like it");
            page.sees("#list-state", "No routine matches");
            find("PLACE_ORDER");
            page.the("#search").sendKeys(CLEAR);
            page.upload(own.resolve("orders.csv"));
            page.press("#run");
            page.asks("p_qty", "What should p_qty be?");
            page.shoot("unmatched");
            choose(page.labelled("What p_qty takes"), "Field pieces");
            page.press("#rejects");
            page.press("#dry-run");
            page.ends("Dry run, rolled back: 5 rows done, of which 1 failed");
            page.sees("#account", "Rejected: 1 row, first at row 4: not enough in stock");
            page.the("#run").sendKeys(RUN);
            page.ends("Committed: 5 rows done, of which 1 failed and is rejected.");
            page.sees("#recent", "5 of 5 rows");
            page.shoot("rejects");
            String rejects = page.download("#download-rejects-csv", "rejects.csv");
            assertThat(rejects).contains("1004,1,MUG,30,4,45001,not enough in stock,true");
            demo.run(page.copied("#as-command").replaceFirst("callpipe ", "").replaceAll("\\w+\\.csv", "~/$0"))
                    .exits(3);
            assertThat(demo.read("rejects.csv")).isEqualTo(rejects);
            String job = page.copied("#as-job");
            assertThat(job).startsWith("db: demo\nin: orders.csv\nsteps:\n  - call: SHOP.PLACE_ORDER\n");
            demo.write("job.yaml", job).run("run ~/job.yaml").exits(3);
        }
        page.press("#dry-run");
        page.sees("#question", "The server does not answer.\nNothing has been run.");
        page.shoot("gone");
    }

    @Test
    void anEmptyBoxIsAQuestionAndNullEmptyTextAndTheDefaultAreToldApart() throws Exception {
        page.open(served.address + "/#procedure=public.memo");
        page.labelled("Value of amount").sendKeys("1,5", RUN);
        page.asks("amount", "What does 1,5 mean for amount?");
        page.labelled("Value of amount").sendKeys(CLEAR, "12345678901234567890.10", RUN);
        page.asks("a", "What should a be?");

        assertThat(held()).isEmpty();
        page.shoot("question");
        choose(page.labelled("What a takes"), "Null");
        page.press("#run");
        page.ends("The call is committed.");
        assertThat(held()).isEqualTo("12345678901234567890.10 NULL 'usual'");
        page.press("#as-command");
        page.sees("#question", "cannot give null to a");

        choose(page.labelled("What b takes"), "Empty text");
        String job = page.copied("#as-job");
        assertThat(job).contains("    arg: {amount: 12345678901234567890.10, a: null, b: ''}\n");
        database.run("TRUNCATE t");
        shell.write("copied.yaml", job).run("run ~/copied.yaml").exits(0);
        assertThat(held()).isEqualTo("12345678901234567890.10 NULL ''");
    }

    @Test
    void aFilesLocaleDoesNotReachWhatIsTyped() throws Exception {
        page.open(served.address + "/#procedure=public.memo");
        page.upload(shell.write("de.csv", "a;b\nx;y\n").folder().resolve("de.csv"));
        page.the("#locale").sendKeys("de");
        page.labelled("Value of amount").sendKeys("12.500");
        choose(page.labelled("What b takes"), "Default");
        page.sees("#preview-rows", "12.500 x");
        page.press("#run");
        page.ends("Committed: 1 row done.");
        shell.run(page.copied("#as-command").replaceFirst("callpipe ", "").replaceAll("\\w+\\.csv", "~/$0"))
                .exits(0);
        shell.write("copied.yaml", page.copied("#as-job"))
                .run("run ~/copied.yaml")
                .exits(0);
        page.press("#drop-file");
        page.labelled("Value of amount").sendKeys("12.500");
        page.labelled("Value of a").sendKeys("x", RUN);
        page.press("#offer-again");
        page.ends("The call is committed.");
        assertThat(database.rows("SELECT v FROM t")).hasSize(4).containsOnly("12.500 'x' 'usual'");
        page.upload(folder.resolve("de.csv"));
        assertThat(page.the("#locale").getDomProperty("value")).isEmpty();
    }

    @Test
    void eachTypeHasItsEditorByKeyboardAloneOnAPhone() throws Exception {
        page.setWidth(390);
        page.open(served.address);
        page.sees("#routines", "note");
        type("note feeling", Keys.ENTER);
        page.sees("#name", "note");
        assertThat(page.all("[aria-label='Value of m'] option"))
                .extracting(option -> option.getDomProperty("text"))
                .containsExactly("", "glad", "so so");
        type(Keys.TAB, Keys.TAB, Keys.TAB, "so", Keys.TAB, Keys.TAB, "f", Keys.TAB, Keys.TAB, "0229");
        page.focused().sendKeys(RUN);
        page.asks("day", "The value of day is not complete");
        page.labelled("Value of day").clear();
        page.labelled("Value of day").sendKeys("02292024");
        page.labelled("Value of l.sku").sendKeys("A,1");
        type(Keys.TAB, "N", Keys.TAB, Keys.TAB, Keys.ENTER, "B", Keys.TAB, Keys.TAB, "2");
        type(Keys.TAB, Keys.TAB, Keys.TAB, "{\"a\": 1.0}");
        page.focused().sendKeys(RUN);
        page.ends("The call is committed.");
        String expected = "so so|f|2024-02-29|(\"A,1\",)|{\"(B,2)\"}|{\"a\": 1.0}";
        assertThat(held()).isEqualTo(expected);
        assertThat(page.driver.executeScript("return document.documentElement.scrollWidth <= innerWidth"))
                .isEqualTo(true);
        page.shoot("phone");
        page.setWidth(1280);
        page.shoot("editors");
        shell.write("copied.yaml", page.copied("#as-job"))
                .run("run ~/copied.yaml")
                .exits(0);
        assertThat(held()).isEqualTo(expected + "\n" + expected);
    }

    @Test
    void theAddressNamesTheRoutineAndTextStaysText() throws Exception {
        page.open(served.address);
        page.sees("#routines", "echo");
        find("echo");
        page.labelled("Value of v").sendKeys(MARKUP);
        page.the("#result").sendKeys("<b>", RUN);
        page.sees("#results-part", "<b>\n" + MARKUP);
        find("memo");
        page.sees("#comment", MARKUP);
        page.sees("#recent", MARKUP);
        assertThat(page.all("main img, main b")).isEmpty();
        page.driver.navigate().back();
        page.sees("#name", "echo");
        page.sees("#results-part", MARKUP);
        page.open(page.driver.getCurrentUrl());
        page.sees("#name", "echo");
        page.sees("#results-part", MARKUP);
    }

    @Test
    void getFieldsUsesTheFormsValuesAndKeepsTheEdits() throws Exception {
        page.open(served.address + "/#function=public.report");
        for (String wide : new String[] {"false", "true"}) {
            choose(page.labelled("Value of wide"), wide);
            page.press("#fetch-fields");
            page.sees("#confirm-text", "rolls back");
            page.shoot("probe");
            page.press("#confirm-yes");
            page.sees("#fields", wide.equals("true") ? "more" : "share");
            if (wide.equals("false")) {
                page.labelled("Keep a").click();
                page.labelled("Format of share").sendKeys("0%");
            }
        }
        assertThat(held()).isEmpty();
        page.press("#run");
        page.sees("#results-part", "share more\n25% x");
        page.shoot("fields");
    }

    @Test
    void groupsAndConditions() throws Exception {
        page.open(served.address + "/#function=public.book");
        page.upload(shell.write("lines.csv", "id,sku,qty\n1,A,1\n1,B,2\n2,C,3\n3,D,4\n")
                .folder()
                .resolve("lines.csv"));
        page.sees("#preview-state", "“One call for rows with the same”");
        page.press("#shaping summary");
        page.the("#per").sendKeys("id");
        page.sees("#preview-rows", "[{\"sku\":\"A\",\"qty\":1},{\"sku\":\"B\",\"qty\":2}]");
        WebElement when = page.the("#when");
        when.sendKeys("(SELECT count(*) FROM t) = 0", RUN);
        page.ends("“Call only if” cannot have 'SELECT");
        when.sendKeys(CLEAR, ":id < 3");
        page.the("#fail-if").sendKeys(":result <> 'OK'");
        page.press("#rejects");
        page.press("#run");
        page.ends("Committed: 4 rows done, of which 1 failed");
        assertThat(held()).isEqualTo("1 {\"(A,1)\",\"(B,2)\"}");
        page.shoot("groups");
        page.setWidth(390);
        assertThat(page.driver.executeScript("return document.documentElement.scrollWidth <= innerWidth"))
                .isEqualTo(true);
        page.shoot("phone-file");
    }

    @Test
    void aServedJobTakesAFormOrAFile() throws Exception {
        page.open(served.address + "/#job=greet");
        page.labelled("Value of who").sendKeys("Ann");
        assertThat(page.all("#parameters .title .code"))
                .extracting(WebElement::getText)
                .containsExactly("who", "amount", "b");
        assertThat(page.the("#add-field").isDisplayed()).isFalse();
        page.labelled("Value of amount").sendKeys("1.250", RUN);
        page.ends("The call is committed.");
        page.shoot("job");
        page.upload(shell.write("who.csv", "who;amount\nBo;1.250\n").folder().resolve("who.csv"));
        page.sees("#preview-rows", "Bo 1250");
        page.press("#run");
        page.ends("Committed: 1 row done.");
        assertThat(held()).isEqualTo("1.250 'Ann' 'usual'\n1250 'Bo' 'usual'");
    }
}
