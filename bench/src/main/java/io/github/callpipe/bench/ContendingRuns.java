package io.github.callpipe.bench;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Three runs that update random keys of one table at the same time, in batches and a call at a time. */
final class ContendingRuns {
    private static final int RUNS = 3;
    private static final int KEYS = 1000;
    private static final int ROWS = (int) (10_000 * Bench.SCALE);

    private ContendingRuns() {}

    static void print(WholeCommand callpipe) throws Exception {
        Figures.printHead(
                "server",
                "keys for each call",
                "seconds with `--batch 1`",
                "time with batching ÷ time with `--batch 1`");
        for (int run = 0; run < RUNS; run++) {
            Random random = new Random(run);
            Files.writeString(
                    callpipe.folder().resolve("keys" + run + ".csv"),
                    Stream.generate(() -> random.nextInt(KEYS) + "," + random.nextInt(KEYS) + "\n")
                            .limit(ROWS)
                            .collect(joining("", "a,b\n", "")));
        }
        for (Engine engine : Engine.values()) {
            for (int keys = 1; keys <= 2; keys++) {
                // Two keys are taken in order, so that single calls could never deadlock.
                String hit = "UPDATE t SET hits = hits + 1 WHERE k = %s;";
                Database database = Workload.database(
                        engine,
                        List.of(
                                "CREATE TABLE t (k int PRIMARY KEY, hits int)",
                                engine.pick(
                                        "INSERT INTO t SELECT k, 0 FROM generate_series(0, " + KEYS + ") k",
                                        "INSERT INTO t SELECT seq, 0 FROM seq_0_to_" + KEYS),
                                Workloads.procedure(
                                        engine,
                                        "hit(a int, b int)",
                                        keys == 1
                                                ? hit.formatted("a")
                                                : hit.formatted("LEAST(a, b)") + hit.formatted("GREATEST(a, b)"))));
                Figures singly = new Figures();
                Figures batched = new Figures();
                for (int round = 0; round < Bench.ROUNDS; round++) {
                    singly.rounds().add(seconds(callpipe, database, keys, List.of("--batch", "1")));
                    batched.rounds().add(seconds(callpipe, database, keys, List.of()));
                }
                Figures.printRow(List.of(
                        engine.pick("PostgreSQL", "MariaDB"),
                        Integer.toString(keys),
                        singly.spread(),
                        batched.over(singly).spread()));
            }
        }
    }

    private static double seconds(WholeCommand callpipe, Database database, int keys, List<String> flags)
            throws Exception {
        database.run("UPDATE t SET hits = 0");
        long start = System.nanoTime();
        List<Process> runs = new ArrayList<>();
        for (int run = 0; run < RUNS; run++) {
            List<String> command = new ArrayList<>(List.of(
                    callpipe.launcher().toString(),
                    "call",
                    "hit",
                    "--db",
                    database.url(),
                    "--in",
                    callpipe.folder().resolve("keys" + run + ".csv").toString()));
            command.addAll(flags);
            runs.add(new ProcessBuilder(command)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(callpipe.folder().resolve("log" + run).toFile())
                    .start());
        }
        for (int run = 0; run < RUNS; run++) {
            if (runs.get(run).waitFor() != 0) {
                throw new IOException("a valid row failed: "
                        + Files.readString(callpipe.folder().resolve("log" + run)));
            }
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        if (Long.parseLong(database.value("SELECT SUM(hits) FROM t")) != (long) RUNS * ROWS * keys) {
            throw new IllegalStateException("an update was lost or doubled");
        }
        return seconds;
    }
}
