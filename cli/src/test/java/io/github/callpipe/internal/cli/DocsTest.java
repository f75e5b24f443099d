package io.github.callpipe.internal.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.config.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs every console example of the README and the manual, a page at a time, in a folder that holds the examples. */
class DocsTest {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^```console\n(.*?)^```$");
    private static final Pattern COMMAND = Pattern.compile("(?m)^\\$ ((?:.*\\\\\n)*.*)\n((?:(?!\\$ ).*\n)*)");
    private static final Pattern LINK = Pattern.compile("]\\((?!http)([^)#]+)");

    @TempDir
    Path folder;

    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Shell.PROJECT.resolve("docs"))) {
            return Stream.concat(
                            Stream.of(Shell.PROJECT.resolve("README.md")),
                            docs.filter(page -> page.toString().endsWith(".md")).sorted())
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void examplesPrintWhatThePageShows(Path page) throws Exception {
        String text = Files.readString(page);
        assertThat(LINK.matcher(text).results())
                .allSatisfy(
                        link -> assertThat(page.resolveSibling(link.group(1))).exists());
        Shell shell = new Shell(folder, Map.of())
                .write(
                        "callpipe",
                        "#!/bin/sh\nexec '" + System.getProperty("java.home")
                                + "/bin/java' -XX:TieredStopAtLevel=1 -Dcallpipe.command=./callpipe -cp '"
                                + System.getProperty("java.class.path") + "' " + Main.class.getName() + " \"$@\"\n");
        assertThat(folder.resolve("callpipe").toFile().setExecutable(true)).isTrue();
        sh("cp -R '" + Shell.PROJECT.resolve("examples") + "' .");
        for (Matcher block = BLOCK.matcher(text); block.find(); ) {
            for (Matcher command = COMMAND.matcher(block.group(1)); command.find(); ) {
                String shown = command.group(2);
                sh(command.group(1));
                // A page leaves out the summary line, and writes … for what varies or does not matter.
                String printed = shell.read("printed").replaceAll("(?m)^[\\d,]+ rows? read, .*\n", "");
                assertThat(printed)
                        .as(command.group(1))
                        .matches(Stream.of(shown.split("…", -1))
                                .map(Pattern::quote)
                                .collect(joining("(?s:.*)")));
            }
        }
    }

    private void sh(String command) throws Exception {
        new ProcessBuilder("sh", "-c", command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("printed").toFile())
                .start()
                .waitFor();
    }

    @Test
    void everyFlagIsInTheManual() throws IOException {
        StringBuilder manual = new StringBuilder();
        for (Path page : pages()) {
            manual.append(Files.readString(page));
        }
        assertThat(Key.values()).allSatisfy(key -> assertThat(manual).containsPattern(key.flag() + "(?![\\w-])"));
    }
}
