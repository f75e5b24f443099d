package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.cli.Main;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Jvm;
import io.github.callpipe.testkit.Server;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Follows each page of the manual as a reader would: in one shell, in a folder that holds the examples.
 *
 * <ul>
 *   <li>A command in a {@code console} block must print what the page shows, where … stands for any text and the
 *       summary line and the account may be left out. It must exit with 0, unless the next command is {@code echo $?}.
 *   <li>A block that follows the words "as `NAME`:" is saved under that name.
 *   <li>The command of a {@code crontab} block is run once, and must succeed in silence.
 *   <li>{@link #DATABASE} stands for an empty PostgreSQL database, {@link #AS_LOADER} for the same under another role, and {@link #PORT} for a free port.
 * </ul>
 */
class DocsTest {
    private static final String DATABASE = "postgresql://app@localhost/shop";
    private static final String AS_LOADER = "postgresql://loader@localhost/shop";
    private static final String PORT = "8321";
    private static final String SHOW_EXIT_CODE = "echo $?";
    private static final Path INDEX = Path.of("docs/README.md");

    private static final Pattern BLOCK =
            Pattern.compile("(?ms)(?:\\bas\\s`(?<file>[^`\\s]+)`:\n\n)?^```(?<language>\\w*)\n(?<text>.*?)^```$");
    private static final Pattern COMMAND = Pattern.compile("(?m)^\\$ ((?:.*\\\\\n)*.*)\n((?:(?!\\$ ).*\n)*)");
    // Cron would take a percent sign for the end of the command.
    private static final Pattern CRON_LINE = Pattern.compile("(?:[\\d*,/-]+ ){5}([^%'\n]+)\n");
    private static final Pattern SUMMARY = Pattern.compile("(?m)^[\\d,]+ rows? read, .*\n");
    private static final Pattern ACCOUNT =
            Pattern.compile("(?m)^(Input|Of the rows done|Rejected|Would change.*): .*\n");
    private static final Pattern LINK = Pattern.compile("]\\((?!http)([^)#]*)(?:#([^)]+))?\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)");

    @TempDir
    static Path shared;

    private record Example(String command, String shown) {}

    /** The pages start Java dozens of times, so one run stores its classes ready to use, and none is verified. */
    @BeforeAll
    static void writeTheLauncher() throws Exception {
        String jars = Jvm.classPath().stream()
                .map(entry -> Files.isDirectory(Path.of(entry)) ? packed(entry) : entry)
                .collect(joining(File.pathSeparator));
        String launcher = """
                #!/bin/sh
                exec '%s/bin/java' -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xlog:disable \\
                  -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote \\
                  -XX:${ARCHIVE_OPTION:-SharedArchiveFile}='%s/classes.jsa' \\
                  -Dcallpipe.command=./callpipe -cp '%s' %s "$@"
                """.formatted(System.getProperty("java.home"), shared, jars, Main.class.getName());
        new Shell(shared, Map.of()).write("callpipe", launcher);
        Path job = Shell.PROJECT.resolve("examples/place-orders.yaml");
        sh(shared, "chmod +x callpipe && ARCHIVE_OPTION=ArchiveClassesAtExit ./callpipe run '" + job + "'");
    }

    /** Java stores only classes that come from jars. */
    private static String packed(String folder) {
        String jar = shared.resolve(UUID.randomUUID() + ".jar").toString();
        ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
        assertThat(tool.run(System.out, System.err, "-c0f", jar, "-C", folder, "."))
                .isZero();
        return jar;
    }

    /** Relative to the project. The longest pages come first, so that the threads finish together. */
    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.walk(Shell.PROJECT.resolve("docs"))) {
            return Stream.concat(
                            Stream.of(Path.of("README.md"), Path.of("CONTRIBUTING.md"), Path.of("CHANGELOG.md")),
                            docs.filter(page -> page.toString().endsWith(".md")).map(Shell.PROJECT::relativize))
                    .sorted(Comparator.comparing(
                            page -> -COMMAND.matcher(read(page)).results().count()))
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    @Execution(ExecutionMode.CONCURRENT)
    void examplesDoWhatThePageShows(Path page, @TempDir Path home) throws Exception {
        Shell shell = new Shell(home, Map.of());
        List<Example> examples = examples(page);
        if (examples.isEmpty()) {
            return;
        }
        sh(home, script(examples));
        for (int i = 0; i < examples.size(); i++) {
            Example example = examples.get(i);
            String printed = shell.read("printed" + i);
            String place = page + ": " + example.command();
            for (Pattern optional : List.of(SUMMARY, ACCOUNT)) {
                printed = optional.matcher(example.shown()).find()
                        ? printed
                        : optional.matcher(printed).replaceAll("");
            }
            assertThat(printed)
                    .as(place)
                    .matches(Stream.of(example.shown().split("…", -1))
                            .map(Pattern::quote)
                            .collect(joining("(?s:.*)")));
            if (i + 1 == examples.size() || !examples.get(i + 1).command().equals(SHOW_EXIT_CODE)) {
                assertThat(shell.read("exit" + i).strip())
                        .as("the exit code of %s", place)
                        .isEqualTo("0");
            }
        }
    }

    private static List<Example> examples(Path page) throws IOException {
        List<Example> examples = new ArrayList<>();
        for (Matcher block = BLOCK.matcher(read(page)); block.find(); ) {
            String text = block.group("text");
            if (block.group("file") != null) {
                examples.add(new Example("cat >" + block.group("file") + " <<'END'\n" + text + "END", ""));
            } else if (block.group("language").equals("crontab")) {
                Matcher line = CRON_LINE.matcher(text);
                assertThat(line.matches()).as("a line for cron: %s", text).isTrue();
                examples.add(new Example(
                        "(cd && env -i HOME=\"$HOME\" TZ=$TZ PATH=/usr/bin:/bin sh -c '" + line.group(1) + "')", ""));
            } else if (block.group("language").equals("console")) {
                assertThat(text).startsWith("$ ");
                COMMAND.matcher(text)
                        .results()
                        .forEach(command -> examples.add(new Example(command.group(1), command.group(2))));
            }
        }
        boolean needsDatabase =
                examples.stream().anyMatch(example -> example.command().contains(DATABASE));
        String url = needsDatabase ? Database.fresh(Engine.POSTGRESQL).url() : DATABASE;
        String port = String.valueOf(Server.freePort());
        return examples.stream()
                .map(example -> new Example(
                        example.command()
                                .replace(PORT, port)
                                .replace(DATABASE, url)
                                .replace(AS_LOADER, url.replaceFirst("//\\w+@", "//loader@")),
                        example.shown().replace(PORT, port)))
                .toList();
    }

    /** Keeps what each command printed and its exit code, which the next command finds in $? as at a prompt. */
    private static String script(List<Example> examples) {
        // In this zone it is about noon, so that the date does not change under a page.
        int hoursWest = LocalTime.now(ZoneOffset.UTC).getHour() - 12;
        StringBuilder script = new StringBuilder(
                """
                export HOME="$PWD" TZ=NOON%d
                unset CALLPIPE_DB CALLPIPE_PASSWORD XDG_CONFIG_HOME XDG_STATE_HOME
                mkdir callpipe && cd callpipe && cp -R '%s' '%s' . || exit
                last=0
                """.formatted(hoursWest, shared.resolve("callpipe"), Shell.PROJECT.resolve("examples")));
        for (int i = 0; i < examples.size(); i++) {
            script.append("""
                    (exit $last)
                    { %1$s
                    } >"$HOME/printed%2$d" 2>&1
                    last=$?
                    echo $last >"$HOME/exit%2$d"
                    """.formatted(examples.get(i).command(), i));
        }
        return script + "wait\n";
    }

    private static void sh(Path folder, String script) throws Exception {
        Shell shell = new Shell(folder, Map.of()).write("script", script);
        Process process = new ProcessBuilder("sh", "script")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        try {
            process.getOutputStream().close();
            assertThat(process.waitFor()).as(() -> shell.read("log")).isZero();
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    @Test
    void everyLinkLeadsToItsPageAndHeading() throws IOException {
        assertThat(pages())
                .allSatisfy(page -> assertThat(LINK.matcher(read(page)).results())
                        .allSatisfy(link -> {
                            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                            assertThat(Shell.PROJECT.resolve(target)).exists();
                            if (link.group(2) != null) {
                                assertThat(anchors(target))
                                        .as("the headings of %s", target)
                                        .contains(link.group(2));
                            }
                        }));
    }

    private static Stream<String> anchors(Path page) {
        return HEADING.matcher(BLOCK.matcher(read(page)).replaceAll(""))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'));
    }

    @Test
    void everyPageIsInTheIndex() throws IOException {
        assertThat(LINK.matcher(read(INDEX)).results().map(link -> INDEX.resolveSibling(link.group(1))))
                .containsAll(pages().stream()
                        .filter(page -> page.startsWith("docs") && !page.equals(INDEX))
                        .toList());
    }

    @Test
    void everyFlagIsInTheManual() throws IOException {
        String manual = pages().stream().map(DocsTest::read).collect(joining());
        assertThat(Stream.of(JobKey.values()).map(JobKey::flag))
                .filteredOn(flag ->
                        !Pattern.compile(flag + "(?![\\w-])").matcher(manual).find())
                .isEmpty();
    }

    private static String read(Path page) {
        return new Shell(Shell.PROJECT, Map.of()).read(page.toString());
    }
}
