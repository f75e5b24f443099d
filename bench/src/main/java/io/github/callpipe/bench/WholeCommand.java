package io.github.callpipe.bench;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.testkit.Database;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Callpipe with default options, from the start of its process to its exit, from file to file. */
record WholeCommand(Path launcher, Path folder, double scale) implements Contender {
    @Override
    public String name() {
        return "Callpipe";
    }

    @Override
    public Lap run(Workload workload, Database database) throws IOException, InterruptedException {
        int rows = (int) (workload.rows() * scale);
        boolean isScript = workload.form() == Workload.Form.SCRIPT;
        Path in = folder.resolve("in.csv");
        Path out = folder.resolve("out.csv");
        try (BufferedWriter writer = Files.newBufferedWriter(in)) {
            writer.append(String.join(",", workload.fields())).append('\n');
            for (int n = 1; n <= rows; n++) {
                writer.append(workload.arguments(n).stream()
                                .map(value -> isScript ? "\"" + value + "\"" : value.toString())
                                .collect(joining(",")))
                        .append('\n');
            }
        }
        List<String> command = new ArrayList<>(List.of(
                launcher.toString(),
                isScript ? "script" : "call",
                isScript ? "--sql-field=sql" : workload.routine(),
                "--db",
                database.url(),
                "--in",
                in.toString(),
                "--out",
                out.toString()));
        boolean fails = workload.form() == Workload.Form.WRITES_OR_FAILS;
        if (fails) {
            command.addAll(List.of("--rejects", folder.resolve("rejects.csv").toString()));
        }
        Path log = folder.resolve("log");
        long start = System.nanoTime();
        int exit =
                new ProcessBuilder(command).redirectError(log.toFile()).start().waitFor();
        long nanos = System.nanoTime() - start;
        if (exit != (fails ? 3 : 0)) {
            throw new IOException("Callpipe ended with " + exit + ": " + Files.readString(log));
        }
        try (Stream<String> lines = Files.lines(out)) {
            return new Lap(
                    rows,
                    nanos,
                    workload.form().writes()
                            ? null
                            : lines.skip(1)
                                    .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(',') + 1)))
                                    .sum());
        }
    }
}
