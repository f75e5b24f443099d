package io.github.callpipe.bench;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs the contenders in turn, several times over, checks what each gave, and prints the table. */
public final class Bench {
    private static final int ROUNDS = Integer.getInteger("rounds", 3);
    private static final double SCALE = Double.parseDouble(System.getProperty("scale", "1"));
    private static final Pattern ONLY = Pattern.compile(System.getProperty("only", ""), Pattern.CASE_INSENSITIVE);
    private static final Duration LOOP_TIME = Duration.ofMillis(1500);

    private Bench() {}

    /** @param arguments the path of the launcher */
    public static void main(String[] arguments) throws Exception {
        Path folder = Files.createTempDirectory("callpipe-bench-");
        List<Contender> contenders = List.of(
                new JdbcLoop(true, LOOP_TIME),
                new WholeCommand(Path.of(arguments[0]), folder, SCALE),
                new JdbcLoop(false, LOOP_TIME),
                new Floor(SCALE));
        System.out.println("| server | workload | distance | calls/s, "
                + contenders.stream().map(Contender::name).collect(joining(" | ")) + " | share of floor |");
        System.out.println("|---".repeat(contenders.size() + 4) + "|");
        try {
            for (Engine engine : Engine.values()) {
                for (Workload workload : Workload.all(engine)) {
                    for (String distance : List.of("loopback", "1 ms")) {
                        String label =
                                engine.pick("PostgreSQL", "MariaDB") + " | " + workload.name() + " | " + distance;
                        if (ONLY.matcher(label).find()) {
                            System.out.println("| " + label + " | "
                                    + cells(measure(workload, contenders, !distance.equals("loopback"))) + " |");
                        }
                    }
                }
            }
        } finally {
            try (Stream<Path> files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder())
                        .forEach(file -> file.toFile().delete());
            }
        }
    }

    /** @return for each contender, its rate in each round */
    private static List<List<Double>> measure(Workload workload, List<Contender> contenders, boolean far)
            throws Exception {
        Database database = Database.fresh(workload.engine(), workload.setup().toArray(String[]::new));
        List<List<Double>> rates = contenders.stream()
                .<List<Double>>map(contender -> new ArrayList<>())
                .toList();
        try (Network network = new Network(database.port())) {
            network.delay(Duration.ofMillis(1));
            // The loop runs in this process, which must have compiled it before it is timed.
            contenders.get(0).run(workload, database);
            for (int round = 0; round < ROUNDS; round++) {
                for (int i = 0; i < contenders.size(); i++) {
                    Contender contender = contenders.get(i);
                    rates.get(i)
                            .add(checkedRate(
                                    contender,
                                    workload,
                                    database,
                                    far && !(contender instanceof Floor) ? network.port() : database.port()));
                }
            }
        }
        return rates;
    }

    private static double checkedRate(Contender contender, Workload workload, Database database, int port)
            throws Exception {
        if (workload.form().writes()) {
            database.run("TRUNCATE TABLE t");
        }
        Contender.Lap lap = contender.run(workload, database.through(port));
        Long total = workload.form().writes() ? Long.valueOf(database.value("SELECT SUM(v) FROM t")) : lap.total();
        boolean unseen = total == null && contender instanceof Floor;
        if (!unseen && !Objects.equals(total, workload.expected(lap.calls()))) {
            throw new IllegalStateException(contender.name() + " gave " + total + " for " + workload.name() + ", not "
                    + workload.expected(lap.calls()));
        }
        return lap.calls() * 1e9 / lap.nanos();
    }

    /** The first contender's rate; each other's as a multiple of it, round by round; and the second's share of the last's. */
    private static String cells(List<List<Double>> rates) {
        StringJoiner cells = new StringJoiner(" | ").add(String.format(Locale.ROOT, "%,.0f", median(rates.get(0))));
        for (List<Double> own : rates.subList(1, rates.size())) {
            List<Double> ratios = ratios(own, rates.get(0));
            cells.add(String.format(
                    Locale.ROOT,
                    "%.1f× (%.1f–%.1f)",
                    median(ratios),
                    Collections.min(ratios),
                    Collections.max(ratios)));
        }
        return cells.add(String.format(Locale.ROOT, "%.2f", median(ratios(rates.get(1), rates.get(rates.size() - 1)))))
                .toString();
    }

    private static List<Double> ratios(List<Double> rates, List<Double> base) {
        return IntStream.range(0, rates.size())
                .mapToObj(i -> rates.get(i) / base.get(i))
                .toList();
    }

    private static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }
}
