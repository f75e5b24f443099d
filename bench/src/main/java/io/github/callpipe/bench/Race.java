package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Runs the contenders in turn, several times over, and checks what each gave. */
final class Race {
    private static final Duration LOOP_TIME = Duration.ofMillis(800);
    static final List<String> DISTANCES = List.of("loopback", "1 ms");

    /** Distance changes all workloads alike, so only these also run 1 ms away. */
    private static final List<String> FAR_TOO = List.of("scalar function", "writing procedure", "two steps");

    private final Contender base = new JdbcLoop(true, LOOP_TIME);
    private final Contender floor = new Floor(Bench.SCALE);
    private final WholeCommand plain;
    private final Contender psql;
    private final List<Contender> rivals =
            List.of(new JdbcLoop(false, LOOP_TIME), new SpringCall(LOOP_TIME), new AddBatch(LOOP_TIME));
    private final Chart chart = new Chart();

    Race(WholeCommand callpipe) {
        this.plain = callpipe;
        this.psql = new Psql(callpipe);
    }

    void print(Path chartFile) throws Exception {
        boolean begun = false;
        for (Engine engine : List.of(Engine.POSTGRESQL, Engine.MARIADB)) {
            for (Workload workload : Workload.all(engine)) {
                String label = engine.pick("PostgreSQL", "MariaDB") + " | " + workload.name();
                List<String> distances = DISTANCES.stream()
                        .filter(distance -> Bench.wants(label + " | " + distance))
                        .filter(distance -> distance.equals("loopback") || FAR_TOO.contains(workload.name()))
                        .toList();
                if (!distances.isEmpty()) {
                    if (!begun) {
                        Figures.printHead(
                                "server",
                                "workload",
                                "distance",
                                "JDBC loop, calls/s",
                                "Callpipe",
                                "`--commit 5000`",
                                "one transaction",
                                "Spring",
                                "addBatch",
                                "psql",
                                "floor");
                    }
                    begun = true;
                    run(workload, label, distances);
                }
            }
        }
        if (begun) {
            Files.writeString(chartFile, chart.svg());
        }
    }

    private void run(Workload workload, String label, List<String> distances) throws Exception {
        Database database = workload.database();
        List<Contender> commands = List.of(plain, plain.with(List.of("--commit", "5000")));
        List<Contender> field = Stream.of(List.of(base, psql), commands, rivals)
                .flatMap(List::stream)
                .filter(one -> one.suits(workload))
                .toList();
        Map<String, Figures> rates = new HashMap<>();
        Figures ofFloor = new Figures();
        try (Network network = new Network(database.port())) {
            network.delay(Duration.ofMillis(1));
            // These run in this process, which must have compiled them before they are timed.
            for (Contender contender : field) {
                if (!commands.contains(contender) && !contender.equals(psql)) {
                    rate(contender, workload, database, database.port());
                }
            }
            for (int round = 0; round < Bench.ROUNDS; round++) {
                ofFloor.rounds().add(rate(floor, workload, database, database.port()));
                for (String distance : distances) {
                    for (Contender contender : field) {
                        int port = distance.equals("loopback") ? database.port() : network.port();
                        rates.computeIfAbsent(distance + contender.name(), key -> new Figures())
                                .rounds()
                                .add(rate(contender, workload, database, port));
                    }
                }
            }
        }
        for (String distance : distances) {
            report(
                    label,
                    distance,
                    commands,
                    contender -> rates.getOrDefault(distance + contender.name(), new Figures()),
                    ofFloor);
        }
    }

    static double rate(Contender contender, Workload workload, Database database, int port) throws Exception {
        return workload.checked(database, contender.name(), () -> contender.run(workload, database.through(port)))
                .rate();
    }

    /** @param commands Callpipe with its default commits, and with long transactions */
    private void report(
            String label,
            String distance,
            List<Contender> commands,
            Function<Contender, Figures> rates,
            Figures ofFloor) {
        Figures loop = rates.apply(base);
        Figures own = rates.apply(commands.get(0));
        Figures shared = rates.apply(commands.get(1));
        List<Figures> others =
                rivals.stream().map(rival -> rates.apply(rival).over(loop)).toList();
        List<String> cells = new ArrayList<>(List.of(
                label,
                distance,
                String.format(Locale.ROOT, "%,.0f", loop.median()),
                "**" + own.over(loop).spread() + "**",
                shared.over(loop).spread()));
        others.forEach(other -> cells.add(other.spread()));
        cells.addAll(List.of(
                rates.apply(psql).over(loop).spread(), ofFloor.over(loop).spread()));
        Figures.printRow(cells);
        if (distance.equals("loopback")) {
            chart.add(
                    label.replace(" |", ":"),
                    own.over(loop).median(),
                    shared.over(loop).median(),
                    ofFloor.over(loop).median());
        }
    }
}
