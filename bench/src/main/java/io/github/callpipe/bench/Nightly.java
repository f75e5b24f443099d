package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Measures what a nightly load on PostgreSQL meets over time: many recorded keys, many files, and a rate limit. */
final class Nightly {
    private static final int KEYS = (int) (10_000_000 * Bench.SCALE);
    private static final Workload WRITES = Workloads.of(Engine.POSTGRESQL, Workload.Form.WRITES);

    private Nightly() {}

    static void print(WholeCommand callpipe) throws Exception {
        Figures.printHead("measurement", "baseline", "ratio to the baseline");
        keys(callpipe);
        Figures many = new Figures();
        Figures few = new Figures();
        Figures held = new Figures();
        for (int round = 0; round < Bench.ROUNDS; round++) {
            few.rounds().add(secondsForFiles(callpipe, 1000));
            many.rounds().add(secondsForFiles(callpipe, 10_000));
            held.rounds().add(rateUnder(callpipe, 2000) / 2000);
        }
        Figures.printRow(List.of(
                "time over 10,000 files of 20 rows, with a checkpoint",
                "1,000 files",
                many.over(few).spread()));
        Figures.printRow(List.of(
                "calls a second under `--rate 2000`, by the server's clock",
                "2,000",
                String.format(Locale.ROOT, "%.3f", held.median())));
    }

    private static void keys(WholeCommand callpipe) throws Exception {
        Database empty = WRITES.database();
        Database full = WRITES.database();
        List<Figures> rates = List.of(new Figures(), new Figures());
        List<Figures> peaks = List.of(new Figures(), new Figures());
        List<String> flags = List.of("--checkpoint", "keys", "--once-per", "n");
        int rows = (int) (WRITES.rows() * Bench.SCALE);
        for (Database database : List.of(empty, full)) {
            callpipe.run(WRITES, database, 1, flags, process -> {});
        }
        // As text, these lie all over among the keys that are run.
        full.run(
                "INSERT INTO callpipe_mark SELECT left(m.id, 17) || g, 2, 0 FROM callpipe_mark m, generate_series("
                        + (rows + 1) + ", " + (rows + KEYS) + ") g",
                "CHECKPOINT");
        for (int turn = 0; turn < 2 * Bench.ROUNDS; turn++) {
            Database database = turn % 2 == 0 ? empty : full;
            database.run("DELETE FROM callpipe_mark WHERE done_at > 0", "VACUUM callpipe_mark");
            Files.delete(callpipe.folder().resolve("out.csv"));
            AtomicLong peak = new AtomicLong();
            rates.get(turn % 2)
                    .rounds()
                    .add(WRITES.checked(
                                    database,
                                    callpipe.name(),
                                    () -> callpipe.run(WRITES, database, rows, flags, Growth.notingPeak(peak)))
                            .rate());
            peaks.get(turn % 2).rounds().add(peak.doubleValue());
        }
        Figures.printRow(List.of(
                String.format(Locale.ROOT, "rate of `--once-per` with %,d keys recorded", KEYS),
                "no keys recorded",
                rates.get(1).over(rates.get(0)).spread()));
        Figures.printRow(List.of(
                "peak memory of that run",
                "no keys recorded",
                peaks.get(1).over(peaks.get(0)).spread()));
        full.run("DROP TABLE callpipe_mark");
    }

    private static double secondsForFiles(WholeCommand callpipe, int files) throws Exception {
        Path inbox = Files.createDirectories(callpipe.folder().resolve("inbox" + files));
        for (int file = 0; file < files; file++) {
            Files.writeString(
                    inbox.resolve(file + ".csv"),
                    IntStream.range(20 * file, 20 * file + 20)
                            .mapToObj(n -> n + "\n")
                            .collect(Collectors.joining("", "n\n", "")));
        }
        Database database = puts();
        long start = System.nanoTime();
        call(callpipe, database, 20 * files, "--in", inbox.toString(), "--checkpoint", "files");
        return (System.nanoTime() - start) / 1e9;
    }

    private static double rateUnder(WholeCommand callpipe, int rate) throws Exception {
        Database database = puts();
        call(
                callpipe,
                database,
                4 * rate,
                "--times",
                Integer.toString(4 * rate),
                "--arg",
                "n=1",
                "--rate",
                Integer.toString(rate));
        return Double.parseDouble(database.value("SELECT count(*) / extract(epoch FROM max(at) - min(at)) FROM t"));
    }

    private static Database puts() {
        return Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (n int, at timestamptz)",
                Workloads.procedure(Engine.POSTGRESQL, "put(n int)", "INSERT INTO t VALUES (n, clock_timestamp());"));
    }

    private static void call(WholeCommand callpipe, Database database, int rows, String... flags) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                callpipe.launcher().toString(),
                "call",
                "put",
                "--db",
                database.url(),
                "--out",
                callpipe.folder().resolve("nightly.jsonl").toString()));
        command.addAll(List.of(flags));
        Path log = callpipe.folder().resolve("log");
        if (new ProcessBuilder(command).redirectError(log.toFile()).start().waitFor() != 0
                || !database.value("SELECT count(*) FROM t").equals(Integer.toString(rows))) {
            throw new IOException("Not every row was done: " + Files.readString(log));
        }
    }
}
