package io.github.callpipe.e2e;

import static io.github.callpipe.e2e.Browser.CLEAR;
import static io.github.callpipe.e2e.Browser.RUN;
import static io.github.callpipe.e2e.Browser.choose;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.poi.ss.usermodel.Cell;
import org.apache.poi.ss.usermodel.CellType;
import org.apache.poi.xssf.usermodel.XSSFWorkbook;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** The workbench changes no value on its way in, in a copied command or job, or in a download. */
class WorkbenchValuesTest {
    /** A parameter's type, what is typed into its box, and the text that the database then has. */
    private record Extreme(String type, String typed, String stored) {
        Extreme(String type, String value) {
            this(type, value, value);
        }
    }

    private static final List<Extreme> EXTREMES = List.of(
            new Extreme("bigint", "1234567890123456789"),
            new Extreme("bigint", "-9223372036854775808"),
            new Extreme("smallint", "+007", "7"),
            new Extreme("numeric", "123456789012345678901234567890"),
            new Extreme("numeric", "0.000000000000000000000000000010"),
            new Extreme("numeric", "1.500"),
            new Extreme("numeric", "1e3", "1000"),
            new Extreme("numeric", "NaN"),
            new Extreme("float8", "1.7976931348623157e308", "1.7976931348623157e+308"),
            new Extreme("float8", "4.9e-324", "5e-324"),
            new Extreme("float8", "-Infinity"),
            new Extreme("real", "0.1"),
            new Extreme("text", "1234567890123456789"),
            new Extreme("text", "007"),
            new Extreme("text", "null"),
            new Extreme("text", "no"),
            new Extreme("text", "1e3"),
            new Extreme("text", " -it's \"a\" \\ #: ${HOME} $(x) {{y}} @z ü "),
            new Extreme("bytea", "\\x00ff"),
            new Extreme("uuid", "00000000-0000-0000-0000-000000000001"),
            new Extreme("interval", "-1 years +2 days 00:00:00.000001"),
            new Extreme("json", "{\"id\":1234567890123456789,\"p\":1.10,\"s\":\"${a}\"}"),
            new Extreme("jsonb", "\"007\""),
            new Extreme("boolean", "false"),
            new Extreme("date", "12319999", "9999-12-31"),
            new Extreme("time", "23:59:59.999999"),
            new Extreme("timestamp", "0001-01-01 00:00:00.000001"),
            new Extreme("timestamptz", "infinity"),
            new Extreme("bigint[]", "{1234567890123456789,NULL}"));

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
                "CREATE TABLE closed (who text)",
                "CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
                "CREATE TYPE address AS (street text, zip int)",
                "CREATE TYPE tag AS (id uuid, qty positive)",
                "CREATE PROCEDURE extremes("
                        + eachExtreme(i -> "p" + i + " " + EXTREMES.get(i).type())
                        + ") BEGIN ATOMIC INSERT INTO t VALUES (concat_ws('|', " + eachExtreme(i -> "p" + i + "::text")
                        + ")); END",
                "CREATE PROCEDURE card(id bigint, more bigint[]) BEGIN ATOMIC INSERT INTO t VALUES (id || ' ' || more::text); END",
                "CREATE PROCEDURE picky(n numeric DEFAULT 0, j jsonb DEFAULT NULL, u uuid DEFAULT NULL, span interval DEFAULT NULL, p positive DEFAULT 1,"
                        + " day date DEFAULT NULL, tags tag[] DEFAULT NULL) BEGIN ATOMIC INSERT INTO t VALUES (day::text); END",
                "CREATE PROCEDURE pay(who text, amount numeric) LANGUAGE plpgsql AS $$ BEGIN"
                        + " IF who IN (SELECT c.who FROM closed c) THEN RAISE 'closed'; END IF; INSERT INTO t VALUES (who || ' ' || amount); END $$",
                "CREATE PROCEDURE a_pay_back() BEGIN ATOMIC INSERT INTO t VALUES ('back'); END",
                "CREATE PROCEDURE move(a address) BEGIN ATOMIC INSERT INTO t VALUES (a::text); END",
                "CREATE FUNCTION pairs() RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE c refcursor; BEGIN OPEN c FOR SELECT 1 AS id, 2 AS id; RETURN c; END $$");
        shell = Shell.on(folder, database.url())
                .write("relocate.yaml", "steps:\n  - {call: move, arg: {a.zip: 999}}\n")
                .write("rehearse.yaml", "dry-run: true\nsteps:\n  - {call: pay}\n")
                .write(
                        "payout.yaml",
                        "steps:\n  - {call: pay}\n  - {call: picky, map: {p: qty}, when: \":qty <> 'n/a'\"}\n");
        served = new Served(shell, "--job relocate.yaml --job rehearse.yaml --job payout.yaml");
    }

    private static String eachExtreme(IntFunction<String> text) {
        return IntStream.range(0, EXTREMES.size()).mapToObj(text).collect(joining(", "));
    }

    @AfterAll
    static void stop() {
        page.close();
        served.close();
    }

    @BeforeEach
    void empty() {
        database.run("TRUNCATE t, closed");
        page.setWidth(1280);
    }

    private static void open(String target) throws InterruptedException {
        page.open(served.address + "/#" + target);
    }

    private static void drop(String name, String text) throws InterruptedException {
        page.upload(shell.write(name, text).folder().resolve(name));
    }

    private static List<String> held() {
        return database.rows("SELECT v FROM t");
    }

    /** Runs the form, then the copied command through a real shell, and then the copied job. */
    private static void runInAllThreeWays() throws IOException, InterruptedException {
        page.press("#run");
        page.ends("The call is committed.");
        Process words = new ProcessBuilder("sh", "-c", "callpipe() { printf '%s\\0' \"$@\"; }; . ./copied.sh")
                .directory(shell.write("copied.sh", page.copied("#as-command"))
                        .folder()
                        .toFile())
                .start();
        shell.run(List.of(new String(words.getInputStream().readAllBytes(), StandardCharsets.UTF_8).split("\0")))
                .exits(0);
        shell.write("copied.yaml", page.copied("#as-job"))
                .run("run ~/copied.yaml")
                .exits(0);
    }

    @Test
    void thePageTheCopiedCommandAndTheCopiedJobStoreTheSameExtremeValues() throws Exception {
        open("procedure=public.extremes");
        for (int i = 0; i < EXTREMES.size(); i++) {
            boolean asText = EXTREMES.get(i).type().matches("time.*|.*]");
            if (asText) {
                choose(page.labelled("What p" + i + " takes"), "This text");
            }
            page.labelled("Value of p" + i + (asText ? " as text" : ""))
                    .sendKeys(EXTREMES.get(i).typed());
        }
        runInAllThreeWays();
        assertThat(held())
                .hasSize(3)
                .allSatisfy(row -> assertThat(row.split("\\|"))
                        .containsExactlyElementsOf(
                                EXTREMES.stream().map(Extreme::stored).toList()));

        database.run("TRUNCATE t");
        open("procedure=public.card");
        page.labelled("Value of id").sendKeys("1234567890123456789");
        page.labelled("Add an element to more").click();
        page.focused().sendKeys("9223372036854775807");
        runInAllThreeWays();
        assertThat(held()).hasSize(3).containsOnly("1234567890123456789 {9223372036854775807}");
    }

    @Test
    void aBadValueIsToldAtItsOwnBoxOnAPhone() throws Exception {
        page.setWidth(390);
        open("procedure=public.picky");
        for (String bad : List.of("n=1e999999999", "j={a", "u=12", "span=soon", "p=0")) {
            String box = bad.substring(0, bad.indexOf('='));
            page.labelled("Value of " + box).sendKeys(bad.substring(box.length() + 1), RUN);
            page.asks(box, "The value of " + box + " does not fit");
            page.labelled("Value of " + box).sendKeys(CLEAR);
        }
        choose(page.labelled("What tags takes"), "This value");
        for (String qty : List.of("1", "-1")) {
            page.labelled("Add an element to tags").click();
            page.all("[aria-label$='.id']")
                    .forEach(id -> id.sendKeys(CLEAR, UUID.randomUUID().toString()));
            page.all("[aria-label^='Value'][aria-label$='.qty']").stream()
                    .reduce((first, last) -> last)
                    .orElseThrow()
                    .sendKeys(qty);
        }
        page.labelled("Value of day").sendKeys("031024", RUN);
        page.asks("day", "Which year is 24 in day?");
        page.labelled("Value of day").clear();
        page.labelled("Value of day").sendKeys("03102024", RUN);
        page.asks("tags #2.qty", "positive");
        page.shoot("phone-fault");
        assertThat(held()).isEmpty();
        page.focused().sendKeys(CLEAR, "2", RUN);
        page.ends("The call is committed.");
        assertThat(held()).containsExactly("2024-03-10");
    }

    @Test
    void rejectsKeepTheirValuesWhenTheyAreEditedDownloadedOrFedBack() throws Exception {
        database.run("INSERT INTO closed VALUES ('=1+1'), ('Müller'), ('Bo'), ('typo')");
        open("procedure=public.pay");
        drop("de.csv", "name;amount\n=2+2;0,5\n=1+1;1.500\nMüller;2.500\nBo;3.500\ntypo;4.500\n");
        choose(page.labelled("What who takes"), "Field name");
        page.the("#locale").sendKeys("de");
        page.press("#rejects");
        page.press("#run");
        page.ends("5 rows done, of which 4 failed");
        try (InputStream file = Files.newInputStream(page.save("#download-results", "results.xlsx"));
                XSSFWorkbook book = new XSSFWorkbook(file)) {
            Cell name = book.getSheetAt(0).getRow(1).getCell(0);
            assertThat(name.getCellType()).isEqualTo(CellType.STRING);
            assertThat(name.getStringCellValue()).isEqualTo("=2+2");
        }
        page.labelled("name of reject 4").sendKeys(CLEAR, "Cy", RUN);
        page.shoot("editing");
        page.press("#retry");
        page.ends("4 rows done, of which 3 failed");

        database.run("DELETE FROM closed WHERE who = '=1+1'");
        page.the("#corrected")
                .sendKeys(page.save("#download-rejects", "rejects.xlsx").toString());
        page.ends("3 rows done, of which 2 failed");
        for (String format : List.of("csv", "xlsx")) {
            database.run("DELETE FROM closed WHERE who = '" + (format.equals("csv") ? "Müller" : "Bo") + "'");
            page.upload(page.save(
                    format.equals("csv") ? "#download-rejects-csv" : "#download-rejects", "rejects." + format));
            choose(page.labelled("What who takes"), "Field name");
            page.press("#run");
            page.ends(format.equals("csv") ? "2 rows done, of which 1 failed" : "1 row done.");
        }
        assertThat(held()).containsExactly("=2+2 0.5", "Cy 4500", "=1+1 1500", "Müller 2500", "Bo 3500");
    }

    @Test
    void theKeysThatRunDoNotRunFromTheSearchWhereAnExactNameComesFirst() throws Exception {
        open("procedure=public.a_pay_back");
        page.press("#dry-run");
        page.ends("Dry run, rolled back");
        page.the("#search").sendKeys("pay", Keys.chord(Keys.CONTROL, Keys.ENTER));
        page.until("the other routine opens", () -> page.the("#name").getText().equals("public.pay"));
        assertThat(page.all("#runs li"))
                .filteredOn(run -> run.getText().contains("a_pay_back"))
                .hasSize(1);
        assertThat(held()).isEmpty();
    }

    @Test
    void theSecondOfTwoColumnsOfOneNameCanBeKept() throws Exception {
        open("function=public.pairs");
        page.press("#fetch-fields");
        page.press("#confirm-yes");
        page.press("[aria-label='Keep id']");
        page.press("#run");
        page.sees("#results-part table", "id_1\n2");
    }

    @Test
    void aJobsFormAsksForTheAttributeThatTheJobLeavesOpen() throws Exception {
        open("job=relocate");
        assertThat(page.all("#parameters .argument:not(.head)")).hasSize(1);
        page.labelled("Value of a.street").sendKeys("Mill Lane", RUN);
        page.ends("The call is committed.");
        assertThat(held()).containsExactly("(\"Mill Lane\",999)");
    }

    @Test
    void aConditionIsCountedAndGoesWithItsFileAndSheetsComeFromAList() throws Exception {
        open("procedure=public.pay");
        drop(
                "hundred.csv",
                IntStream.rangeClosed(1, 100).mapToObj(n -> "Di," + n + "\n").collect(joining("", "who,amount\n", "")));
        page.press("#shaping summary");
        page.the("#when").sendKeys(":amount > 78");
        page.press("#shaping summary");
        page.press("#run");
        page.ends("“Call only if” held for 22, and no call was made for the other 78.");
        page.shoot("condition");
        assertThat(held()).hasSize(22);

        try (XSSFWorkbook book = new XSSFWorkbook();
                OutputStream file = Files.newOutputStream(folder.resolve("two.xlsx"))) {
            for (String name : List.of("May", "1")) {
                var sheet = book.createSheet(name);
                sheet.createRow(0).createCell(0).setCellValue("who");
                sheet.getRow(0).createCell(1).setCellValue("amount");
                sheet.createRow(1).createCell(0).setCellValue("sheet " + name);
                sheet.getRow(1).createCell(1).setCellValue(5);
            }
            book.write(file);
        }
        page.upload(folder.resolve("two.xlsx"));
        choose(page.the("#sheet"), "1");
        page.sees("#preview-rows", "sheet 1");
        page.press("#run");
        page.ends("Committed: 1 row done.");
        assertThat(held()).hasSize(23).contains("sheet 1 5");
    }

    @Test
    void aJobThatIsADryRunByItsFileIsShownAsOne() throws Exception {
        open("job=rehearse");
        drop("rehearsal.csv", "who,amount\nAl,1\n");
        page.press("#run");
        page.ends("Dry run, rolled back");
        assertThat(held()).isEmpty();
    }

    @Test
    void aJobKnowsItsRetriedRowsAndThoseThatSkipAStep() throws Exception {
        database.run("INSERT INTO closed VALUES ('Ed')");
        String rows =
                "{\"who\":\"Ed\",\"amount\":12.50,\"qty\":\"n/a\"}\n{\"who\":\"Flo\",\"amount\":1,\"qty\":\"n/a\"}\n";
        open("job=payout");
        drop("payout.jsonl", rows);
        page.press("#rejects");
        page.press("#run");
        page.ends("2 rows done, of which 1 failed");
        database.run("TRUNCATE closed");
        page.press("#retry");
        page.ends("Committed: 1 row done.");
        drop("again.jsonl", rows);
        page.press("#run");
        page.ends("Earlier runs have made 2 of these 2 calls.");
        assertThat(held()).containsExactly("Flo 1", "Ed 12.50");
    }

    @Test
    void aBadValueIsNoFaultInARowThatGetsNoCall() throws Exception {
        open("procedure=public.pay");
        drop("some.csv", "who,amount\nGus,n/a\nHal,2\n");
        page.press("#shaping summary");
        page.the("#when").sendKeys(":who <> 'Gus'");
        page.press("#run");
        page.ends("held for 1, and no call was made for the other 1.");
        assertThat(held()).containsExactly("Hal 2");
    }

    @Test
    void anEditedRejectIsAsAmbiguousAsItWouldBeInItsFile() throws Exception {
        open("procedure=public.pay");
        drop("comma.csv", "who;amount\nIda;12,50\nJo;abc\n");
        page.press("#run");
        page.press("#offer-reject");
        page.ends("2 rows done, of which 1 failed");
        page.labelled("amount of reject 1").sendKeys(CLEAR, "1.500");
        page.press("#retry");
        page.ends("or a thousand times that");
        assertThat(held()).containsExactly("Ida 12.50");
    }
}
