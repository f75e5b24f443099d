package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.cli.Main;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Jvm;
import io.github.callpipe.testkit.Server;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Runs the command in a folder: in this process, or as a process of its own. */
record Shell(Path folder, Map<String, String> environment) {
    record Result(int exit, String out, String err) {
        Result exits(int expected) {
            assertThat(exit).as(err).isEqualTo(expected);
            assertThat(err).doesNotContain("\tat ");
            return this;
        }

        Result says(String... words) {
            assertThat(err).contains(words);
            return this;
        }

        Result prints(String text) {
            assertThat(out).isEqualTo(text);
            return this;
        }
    }

    static final Path PROJECT = Path.of(System.getProperty("callpipe.project"));

    private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|[^\\s'\"]++)+");

    /** No test may leave a record in the home folder of whoever runs it. */
    Shell {
        environment = new HashMap<>(environment);
        environment.putIfAbsent(
                "XDG_STATE_HOME", folder.toAbsolutePath().resolve(".state").toString());
    }

    static Shell on(Path folder, String db) {
        return new Shell(folder, Map.of("CALLPIPE_DB", db));
    }

    /** The words of a command line. {@code ~/} stands for the folder. */
    List<String> words(String line) {
        return WORD.matcher(line)
                .results()
                .map(word -> word.group()
                        .replaceAll("'([^']*)'|\"([^\"]*)\"", "$1$2")
                        .replace("~/", folder + "/"))
                .toList();
    }

    Result run(String line) {
        return run(line, InputStream.nullInputStream());
    }

    Result run(String line, String input) {
        return run(line, new ByteArrayInputStream(input.getBytes(StandardCharsets.UTF_8)));
    }

    Result run(List<String> words) {
        return run(words, InputStream.nullInputStream(), OutputStream.nullOutputStream());
    }

    Result run(String line, InputStream in) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Result result = run(line, in, out);
        return new Result(result.exit(), out.toString(StandardCharsets.UTF_8), result.err());
    }

    Result run(String line, InputStream in, OutputStream out) {
        return run(words(line), in, out);
    }

    private Result run(List<String> words, InputStream in, OutputStream out) {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int exit = Main.run(words, in, out, err, environment);
        return new Result(exit, "", err.toString(StandardCharsets.UTF_8));
    }

    /** Standard output and error go to the files stdout and stderr. */
    Process start(String line, String... javaOptions) throws IOException {
        return start(List.of(), line, javaOptions);
    }

    /** No file can grow past so many blocks of 512 bytes, as on a full disk. */
    Process startWithFileLimit(int blocks, String line) throws IOException {
        return start(List.of("sh", "-c", "ulimit -f " + blocks + " && exec \"$@\"", "sh"), line);
    }

    private Process start(List<String> wrapper, String line, String... javaOptions) throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(java());
        command.addAll(List.of(javaOptions));
        command.addAll(
                List.of("-Djava.io.tmpdir=" + Files.createDirectories(folder.resolve("tmp")), Main.class.getName()));
        return launch(command, line);
    }

    /** The command for a process of its own, up to further options and the main class. */
    static List<String> java() throws IOException {
        return Jvm.command(
                Main.class.getName(),
                "call",
                "shop.quote",
                "--db",
                "demo",
                "--in",
                PROJECT.resolve("examples/orders.csv").toString());
    }

    /** Starts a command as {@link #start} does, but with another build's launcher. */
    Process launch(String launcher, String line) throws IOException {
        return launch(new ArrayList<>(List.of(launcher)), line);
    }

    private Process launch(List<String> command, String line) throws IOException {
        command.addAll(words(line));
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectOutput(folder.resolve("stdout").toFile())
                .redirectError(folder.resolve("stderr").toFile());
        builder.environment().putAll(environment);
        return builder.start();
    }

    Result finish(Process process) throws InterruptedException {
        try {
            return new Result(process.waitFor(), read("stdout"), read("stderr"));
        } finally {
            process.destroyForcibly();
        }
    }

    Shell write(String name, String text) {
        try {
            Files.createDirectories(folder.resolve(name).getParent());
            Files.writeString(folder.resolve(name), text);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String read(String name) {
        try {
            return Files.readString(folder.resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Without a last line that a kill has cut off. A run that was killed early has no file yet, and so no lines. */
    List<String> wholeLines(String name) {
        String text = Files.exists(folder.resolve(name)) ? read(name) : "";
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }

    /** A CSV file with n from 1 to the count. */
    static String numbers(int count) {
        return IntStream.rangeClosed(1, count).mapToObj(n -> n + "\n").collect(joining("", "n\n", ""));
    }

    /** A database whose procedure put stores n, gives it back doubled, and fails for each hundredth. */
    static Database puts(Server server, Engine engine) {
        return server.fresh()
                .run(
                        "CREATE TABLE t (n int)",
                        engine.pick(
                                "CREATE PROCEDURE put(n int, OUT twice int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); twice := 2 * n;"
                                        + " IF n % 100 = 0 THEN RAISE 'no hundreds' USING ERRCODE = '45000'; END IF; IF n < 0 THEN PERFORM pg_sleep(-n); END IF; END $$",
                                "CREATE PROCEDURE put(n int, OUT twice int) BEGIN INSERT INTO t VALUES (n); SET twice = 2 * n;"
                                        + " IF n % 100 = 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no hundreds'; END IF; IF n < 0 THEN DO SLEEP(-n); END IF; END"));
    }

    static Database puts(Engine engine) {
        return puts(Server.shared(engine), engine);
    }

    /** The address of a PostgreSQL database from {@link #puts}, for a role that may do nothing but call. */
    static String asCaller(Database database) {
        String role = "caller_" + database.name();
        database.run("CREATE ROLE " + role + " LOGIN", "ALTER PROCEDURE put SECURITY DEFINER");
        return database.url().replaceFirst("//\\w+@", "//" + role + "@");
    }

    static void await(String what, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(50);
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime() - deadline).as("waiting until " + what).isNegative();
            Thread.sleep(20);
        }
    }
}
