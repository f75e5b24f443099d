package io.github.callpipe.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** The workbench in Chromium. Each state leaves a screenshot in cli/target/screenshots. */
class WorkbenchTest {
    @TempDir
    static Path downloads;

    private static ChromeDriver browser;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Server.program("chromium").toFile())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage",
                        "--window-size=1280,1250")
                .setExperimentalOption("prefs", Map.of("download.default_directory", downloads.toString()));
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Server.program("chromedriver").toFile())
                        .build(),
                options);
    }

    @AfterAll
    static void stop() {
        if (browser != null) {
            browser.quit();
        }
    }

    private static WebElement the(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private static WebElement labelled(String label) {
        return the("[aria-label='" + label + "']");
    }

    private static void sees(String selector, String text) throws InterruptedException {
        Shell.await(selector + " shows " + text, () -> the(selector).getText().contains(text));
    }

    private static void shoot(String name) throws IOException {
        Files.write(
                Files.createDirectories(Shell.PROJECT.resolve("cli/target/screenshots"))
                        .resolve(name + ".png"),
                browser.getScreenshotAs(OutputType.BYTES));
    }

    private static void open(Served served, String theme) {
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", theme))));
        browser.get(served.address);
    }

    private static void find(String name) throws InterruptedException {
        the("#search").sendKeys(Keys.chord(Keys.CONTROL, "a"), name);
        sees("#routines", name);
        the("#search").sendKeys(Keys.ENTER);
        sees("#name", name);
    }

    private static String exported(String button) throws InterruptedException {
        the(button).click();
        Shell.await("the text shows", () -> the("#export").isDisplayed());
        return the("#export-text").getText();
    }

    @Test
    void fromFindingARoutineToDownloadingItsRejects() throws Exception {
        Shell shell = new Shell(folder, Map.of())
                .write(
                        "orders.csv",
                        Files.readString(Shell.PROJECT.resolve("examples/orders.csv"))
                                .replace("qty", "pieces"));
        try (Served served = new Served(shell, "--db demo")) {
            open(served, "light");
            sees("#routines", "QUOTE");
            shoot("welcome");
            the("#search").sendKeys("nothing like it");
            sees("#list-state", "No routine matches");
            find("PLACE_ORDER");
            the("#search").sendKeys(Keys.chord(Keys.CONTROL, "a"), Keys.BACK_SPACE);
            the("#file").sendKeys(folder.resolve("orders.csv").toString());
            sees("#file-name", "orders.csv");
            the("#run").click();
            sees("#verdict", "type a value for p_qty");
            shoot("unmatched");
            labelled("Field for p_qty").sendKeys("pieces");
            the("#dry-run").click();
            sees("#verdict", "Dry run, rolled back");
            the("#run").sendKeys(Keys.chord(Keys.CONTROL, Keys.ENTER));
            Shell.await("the run is over", () -> the("#verdict").getText().matches("\\d rows read.*"));
            sees("#rejects-part", "not enough in stock");
            shoot("rejects");
            the("#download-rejects").click();
            Shell.await("the file arrives", () -> Files.exists(downloads.resolve("rejects.csv")));
            assertThat(downloads.resolve("rejects.csv"))
                    .content()
                    .contains("1004,1,MUG,30,4,45001,not enough in stock,true");
            String command = exported("#as-command");
            shoot("export");
            shell.run(command.replaceFirst("callpipe ", "").replaceAll("\\w+\\.csv", "~/$0"))
                    .exits(3);
            assertThat(folder.resolve("rejects.csv")).hasSameTextualContentAs(downloads.resolve("rejects.csv"));
            the("#export-close").click();
            shell.write("job.yaml", exported("#as-job")).run("run ~/job.yaml").exits(3);
            the("#export-close").click();

            open(served, "dark");
            find("HISTORY");
            the("#fetch-fields").click();
            sees("#confirm-text", "rolls back");
            shoot("probe");
            the("#confirm-yes").click();
            sees("#fields", "discount");
            labelled("Keep name").click();
            labelled("Format of discount").sendKeys("0%");
            labelled("Value of customer_id").sendKeys("3", Keys.chord(Keys.CONTROL, Keys.ENTER));
            sees("#results-part", "25% 315.00");
            shoot("fields");
            labelled("Precision of discount").sendKeys("1", Keys.chord(Keys.CONTROL, Keys.ENTER));
            sees("#verdict", "field discount");
        }
    }

    @Test
    void aRunningCallIsStoppedAndTextStaysText() throws Exception {
        String markup = "<img src=x onerror=alert(1)>";
        Database database = Shell.puts(Engine.POSTGRESQL)
                .run(
                        "COMMENT ON PROCEDURE put IS '" + markup + "'",
                        "CREATE FUNCTION echo(v text) RETURNS text RETURN v");
        try (Served served =
                new Served(Shell.on(folder, database.url()).write("token", "word"), "--token-file token")) {
            open(served, "dark");
            sees("#sign-in", "token");
            shoot("token");
            the("#token").sendKeys("word", Keys.ENTER);
            Shell.await("the list shows", () -> the("#routines").getText().contains("echo"));
            find("echo");
            labelled("Value of v").sendKeys(markup);
            the("#result").sendKeys("<b>", Keys.chord(Keys.CONTROL, Keys.ENTER));
            sees("#results-part", "<b>\n" + markup);
            find("put");
            sees("#comment", markup);
            assertThat(browser.findElements(By.cssSelector("main img, main b"))).isEmpty();
            labelled("Value of n").sendKeys("-60", Keys.chord(Keys.CONTROL, Keys.ENTER));
            Shell.await(
                    "the call runs",
                    () -> database.value(
                                    "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()")
                            .equals("1"));
            shoot("running");
            browser.switchTo().activeElement().sendKeys(Keys.ENTER);
            sees("#verdict", "Stopped.\nNothing is committed.");
            assertThat(database.rows("SELECT n FROM t")).isEmpty();
        }
        the("#run").click();
        sees("#verdict", "The server does not answer");
        shoot("gone");
    }
}
