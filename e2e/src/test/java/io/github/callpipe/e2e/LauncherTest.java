package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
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
        copy(Shell.PROJECT, checkout);
        Files.createSymbolicLink(folder.resolve("link"), checkout.resolve("callpipe"));
        stock().prints("result\n120\n").says("building");
        assertThat(stock().err()).doesNotContain("building");

        Path demo = checkout.resolve("cli/src/main/resources/io/github/callpipe/internal/cli/demo.sql");
        Files.writeString(demo, Files.readString(demo).replace("34.90, 120", "34.90, 121"));
        if (Boolean.getBoolean("callpipe.fullSize")) {
            stock().prints("result\n121\n");
        } else {
            // A second build takes a minute. One that cannot start shows as well that the change was noticed.
            Files.writeString(checkout.resolve(".mvn/maven.config"), "--no-such-flag\n");
            launch().exits(1).says("building", "the build failed");
        }
    }

    /** Enters no folder of the build, where files come and go while other tests run. */
    private static void copy(Path from, Path to) throws IOException {
        Files.copy(from, to, StandardCopyOption.COPY_ATTRIBUTES);
        if (Files.isDirectory(from)) {
            try (Stream<Path> files = Files.list(from)) {
                for (Path name : files.map(Path::getFileName).toList()) {
                    if (!name.toString().matches("target|\\.git")) {
                        copy(from.resolve(name), to.resolve(name));
                    }
                }
            }
        }
    }

    private Shell.Result stock() throws Exception {
        return launch().exits(0);
    }

    private Shell.Result launch() throws Exception {
        Process process = new ProcessBuilder("./link", "call", "shop.stock", "--db", "demo", "--arg", "sku=LAMP")
                .directory(folder.toFile())
                .redirectOutput(folder.resolve("stdout").toFile())
                .redirectError(folder.resolve("stderr").toFile())
                .start();
        return new Shell(folder, Map.of()).finish(process);
    }
}
