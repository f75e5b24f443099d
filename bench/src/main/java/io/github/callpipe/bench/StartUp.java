package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.List;

/** One call on PostgreSQL, from the start of a process to its exit. */
final class StartUp {
    private StartUp() {}

    static void print(Path launcher) throws Exception {
        Database database =
                Workloads.of(Engine.POSTGRESQL, Workload.Form.SCALAR).database();
        String classes = jar(BareCall.class)
                + File.pathSeparator
                + jar(DriverManager.getDriver(database.jdbcUrl()).getClass());
        Figures bare = new Figures();
        Figures own = new Figures();
        for (int round = 0; round < 5 * Bench.ROUNDS; round++) {
            bare.rounds()
                    .add(millis(
                            System.getProperty("java.home") + "/bin/java",
                            "-cp",
                            classes,
                            BareCall.class.getName(),
                            database.jdbcUrl()));
            own.rounds().add(millis(launcher.toString(), "call", "twice", "--arg", "n=21", "--db", database.url()));
        }
        Figures.printHead("bare JDBC program, ms", "Callpipe, ms", "ratio");
        Figures.printRow(List.of(bare.spread(), own.spread(), own.over(bare).spread()));
    }

    private static Path jar(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    private static double millis(String... command) throws IOException, InterruptedException {
        long start = System.nanoTime();
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0 || !output.strip().endsWith("42")) {
            throw new IOException(command[0] + " gave " + output);
        }
        return (System.nanoTime() - start) / 1e6;
    }
}
