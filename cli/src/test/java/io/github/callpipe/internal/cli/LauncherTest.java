package io.github.callpipe.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherTest {
    @TempDir
    Path folder;

    @Test
    void buildsOnFirstUseAndAfterAChangeAndRunsFromAnywhere() throws Exception {
        Path checkout = folder.resolve("a checkout");
        try (Stream<Path> files = Files.walk(Shell.PROJECT)) {
            for (Path file : files.map(Shell.PROJECT::relativize)
                    .filter(path -> !path.toString().matches("(.*/)?(target|\\.git)(/.*)?"))
                    .toList()) {
                Files.copy(
                        Shell.PROJECT.resolve(file),
                        checkout.resolve(file.toString()),
                        StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
        Files.createSymbolicLink(folder.resolve("link"), checkout.resolve("callpipe"));
        stock().prints("result\n120\n").says("building");
        assertThat(stock().err()).doesNotContain("building");

        Path demo = checkout.resolve("cli/src/main/resources/io/github/callpipe/internal/cli/demo.sql");
        Files.writeString(demo, Files.readString(demo).replace("34.90, 120", "34.90, 121"));
        stock().prints("result\n121\n");
    }

    private Shell.Result stock() throws Exception {
        Process process = new ProcessBuilder("./link", "call", "shop.stock", "--db", "demo", "--arg", "sku=LAMP")
                .directory(folder.toFile())
                .redirectOutput(folder.resolve("stdout").toFile())
                .redirectError(folder.resolve("stderr").toFile())
                .start();
        return new Shell(folder, Map.of()).finish(process).exits(0);
    }
}
