package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Chromium, on the workbench. With -Dcallpipe.screenshots=true, each state leaves a light and a dark picture in e2e/target/screenshots. */
final class Browser implements AutoCloseable {
    static final String RUN = Keys.chord(Keys.CONTROL, Keys.ENTER);
    static final String CLEAR = Keys.chord(Keys.CONTROL, "a") + Keys.BACK_SPACE;

    final ChromeDriver driver;
    private final Path downloads;
    private int width = 1280;

    Browser(Path downloads) {
        this.downloads = downloads;
        ChromeOptions options = new ChromeOptions()
                .setBinary(Server.program("chromium").toFile())
                .addArguments(
                        "--headless",
                        "--lang=en-US",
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
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Server.program("chromedriver").toFile())
                        .build(),
                options);
    }

    /** Loads the page anew, and waits for the form that the address names. */
    void open(String address) throws InterruptedException {
        driver.get("about:blank");
        driver.get(address);
        if (address.contains("#")) {
            until("the form shows", () -> the("#work").isDisplayed());
        }
    }

    /** As the server prints it. The token must leave the address. */
    void openWithToken(String address, String token) throws InterruptedException {
        driver.get("about:blank");
        driver.get(address + "/#token=" + token);
        until(
                "the token is taken",
                () -> !String.valueOf(driver.getCurrentUrl()).contains(token));
    }

    void forgetToken() throws InterruptedException {
        driver.executeScript("sessionStorage.clear()");
        driver.navigate().refresh();
        sees("#sign-in", "token");
    }

    WebElement the(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    List<WebElement> all(String selector) {
        return driver.findElements(By.cssSelector(selector));
    }

    WebElement labelled(String label) {
        return the("[aria-label='" + label + "']");
    }

    WebElement focused() {
        return driver.switchTo().activeElement();
    }

    /** An element that is missing, or has just been replaced, is looked for again. */
    void until(String what, BooleanSupplier condition) throws InterruptedException {
        try {
            Shell.await(what, () -> {
                try {
                    return condition.getAsBoolean();
                } catch (WebDriverException e) {
                    return false;
                }
            });
        } catch (AssertionError e) {
            throw new AssertionError("Never came: " + what + "\n" + the("main").getText(), e);
        }
    }

    void sees(String selector, String text) throws InterruptedException {
        until(selector + " shows " + text, () -> the(selector).getText().contains(text));
    }

    /** Waits for a run to end with these words, none of which may be a flag. */
    void ends(String text) throws InterruptedException {
        sees("#verdict", text);
        assertThat(the("main").getText())
                .doesNotContainPattern("--[a-z]")
                .doesNotContainPattern("(?<!callpipe_c)heckpoint");
    }

    /** Waits for a message about a value, which must stand right below its box, in view, while the box has the focus. */
    void asks(String box, String text) throws InterruptedException {
        sees("[aria-label='Value of " + box + "'] + #fault", text);
        assertThat(focused()).isEqualTo(labelled("Value of " + box));
        assertThat(the("#fault").getText()).contains(box).doesNotContainPattern("--[a-z]");
        assertThat(driver.executeScript(
                        "const {top, bottom, right} = document.getElementById('fault').getBoundingClientRect();"
                                + " return top >= 0 && bottom <= innerHeight + 1 && right <= innerWidth"))
                .isEqualTo(true);
    }

    /** Waits first for a preview that is on its way, since that moves what stands below it. */
    void press(String selector) throws InterruptedException {
        until(
                selector + " can be pressed",
                () -> all("#preview[aria-busy]:not([hidden])").isEmpty()
                        && the(selector).isDisplayed()
                        && the(selector).isEnabled());
        the(selector).click();
    }

    static void choose(WebElement select, String start) {
        select.findElements(By.tagName("option")).stream()
                .filter(option -> option.getDomProperty("text").startsWith(start))
                .findFirst()
                .orElseThrow()
                .click();
    }

    /** Waits until the file has been read, and its first calls show. */
    void upload(Path file) throws InterruptedException {
        the("#file").sendKeys(file.toString());
        awaitPreview();
    }

    void awaitPreview() throws InterruptedException {
        until("the preview shows", () -> the("#preview:not([aria-busy])").isDisplayed());
    }

    String download(String button, String name) throws IOException, InterruptedException {
        return Files.readString(save(button, name));
    }

    Path save(String button, String name) throws IOException, InterruptedException {
        Path file = downloads.resolve(name);
        Files.deleteIfExists(file);
        press(button);
        until("the download arrives", () -> file.toFile().length() > 0);
        return file;
    }

    String copied(String button) throws IOException, InterruptedException {
        the(button).click();
        until("the text shows", () -> the("#export").isDisplayed());
        String text = the("#export-text").getText();
        shoot("copy" + button.replace('#', '-'));
        the("#export-close").click();
        return text;
    }

    void setWidth(int pixels) {
        width = pixels;
        resize(1100);
    }

    private void resize(long height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    void shoot(String name) throws IOException {
        if (!Boolean.getBoolean("callpipe.screenshots")) {
            return;
        }
        Path folder = Files.createDirectories(Shell.PROJECT.resolve("e2e/target/screenshots"));
        resize(600);
        resize((Long) driver.executeScript("return document.documentElement.scrollHeight"));
        for (String theme : List.of("dark", "light")) {
            driver.executeCdpCommand(
                    "Emulation.setEmulatedMedia",
                    Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", theme))));
            Files.write(folder.resolve(name + "-" + theme + ".png"), driver.getScreenshotAs(OutputType.BYTES));
        }
        setWidth(width);
    }

    @Override
    public void close() {
        driver.quit();
    }
}
