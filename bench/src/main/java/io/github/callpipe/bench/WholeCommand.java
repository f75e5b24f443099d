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
import org.jspecify.annotations.Nullable;

/**
 * Callpipe from the start of its process to its exit, from file to file.
 *
 * @param always the flags of every run
 */
record WholeCommand(Path launcher, Path folder, double scale, List<String> always) implements Contender {

    WholeCommand with(List<String> flags) {
        return new WholeCommand(
                launcher,
                folder,
                scale,
                Stream.concat(always.stream(), flags.stream()).toList());
    }

    WholeCommand withInputTimes(double factor) {
        return new WholeCommand(launcher, folder, scale * factor, always);
    }

    /** Is told of the process while it runs. */
    interface Onlooker {
        void watch(Process process) throws Exception;
    }

    @Override
    public String name() {
        return "Callpipe " + String.join(" ", always);
    }

    @Override
    public Lap run(Workload workload, Database database) throws Exception {
        return run(workload, database, (int) (workload.rows() * scale), List.of(), process -> {});
    }

    Lap run(Workload workload, Database database, int rows, List<String> flags, Onlooker onlooker) throws Exception {
        return run(workload, database.url(), rows, flags, onlooker);
    }

    Lap run(Workload workload, String url, int rows, List<String> flags, Onlooker onlooker) throws Exception {
        Path out = folder.resolve("out.csv");
        List<String> command = new ArrayList<>(List.of(launcher.toString()));
        command.addAll(job(workload));
        command.addAll(List.of("--db", url, "--in", input(workload, rows).toString(), "--out", out.toString()));
        command.addAll(always);
        command.addAll(flags);
        boolean fails = workload.form() == Workload.Form.WRITES_OR_FAILS;
        if (fails) {
            // The last round ended with rejects, so the same command would be refused.
            command.addAll(List.of("--rejects", folder.resolve("rejects.csv").toString(), "--start-over"));
        }
        Path log = folder.resolve("log");
        long start = System.nanoTime();
        Process process =
                new ProcessBuilder(command).redirectError(log.toFile()).start();
        onlooker.watch(process);
        int exit = process.waitFor();
        long nanos = System.nanoTime() - start;
        if (exit != (fails ? 3 : 0)) {
            throw new IOException("Callpipe ended with " + exit + ": " + Files.readString(log));
        }
        return new Lap(rows, nanos, total(workload, out));
    }

    /** The sum of an output file's last column, unless the calls' total is in the database. */
    static @Nullable Long total(Workload workload, Path out) throws IOException {
        try (Stream<String> lines = Files.lines(out)) {
            return workload.form().writes()
                    ? null
                    : lines.skip(1)
                            .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(',') + 1)))
                            .sum();
        }
    }

    private List<String> job(Workload workload) throws IOException {
        return switch (workload.form()) {
            case SCRIPT -> List.of("script", "--sql-field=sql");
            case TWO_STEPS ->
                List.of(
                        "run",
                        Files.writeString(folder.resolve("job.yaml"), "steps: [{call: twice, result: v}, {call: put}]")
                                .toString());
            default -> List.of("call", workload.routine());
        };
    }

    Path input(Workload workload, int rows) throws IOException {
        Path in = folder.resolve(workload.input() + "-" + rows + ".csv");
        if (!Files.exists(in)) {
            try (BufferedWriter writer = Files.newBufferedWriter(in)) {
                writer.append(String.join(",", workload.input().fields())).append('\n');
                for (int n = 1; n <= rows; n++) {
                    writer.append(workload.input().row(n).stream()
                                    .map(Object::toString)
                                    .map(cell -> cell.contains(",") ? '"' + cell.replace("\"", "\"\"") + '"' : cell)
                                    .collect(joining(",")))
                            .append('\n');
                }
            }
        }
        return in;
    }
}
