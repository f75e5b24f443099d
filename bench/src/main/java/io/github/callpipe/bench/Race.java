package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The rates of the contenders on one workload at one distance. They run in turn, several times over. */
record Race(Workload workload, String distance, Map<Entrant, Figures> rates) {
    static final String LOOPBACK = "loopback";
    static final List<String> DISTANCES = List.of(LOOPBACK, "1 ms");
    private static final Duration LOOP_TIME = Duration.ofMillis(800);

    enum Entrant {
        JDBC_LOOP,
        CALLPIPE,
        PSQL,
        SPRING_JDBC,
        SPRING_BATCH,
        CALLPIPE_SHARED,
        PSQL_SHARED,
        JDBC_LOOP_SHARED,
        SPRING_BATCH_SHARED,
        ADD_BATCH,
        FLOOR
    }

    static List<Race> runAll(WholeCommand callpipe) throws Exception {
        List<Race> races = new ArrayList<>();
        for (Engine engine : Engine.values()) {
            for (Workload workload : Workloads.all(engine)) {
                // Distance changes all workloads alike, so only one of them also runs far away.
                for (String distance : workload.name().equals("writing procedure") ? DISTANCES : List.of(LOOPBACK)) {
                    String label = workload.server() + " | " + workload.name() + " | " + distance;
                    if (Bench.wants(label)) {
                        System.err.println("Measuring " + label);
                        races.add(run(workload, distance, contenders(workload, callpipe)));
                    }
                }
            }
        }
        return races;
    }

    /** Callpipe's default sends a declared function's calls as one query, and commits once for each batch on MariaDB. */
    static boolean commitsEachCallByDefault(Workload workload) {
        return workload.engine() == Engine.POSTGRESQL && workload.form() != Workload.Form.DECLARED_SCALAR;
    }

    static double rate(Contender contender, Workload workload, Database database, int port) throws Exception {
        return workload.checked(database, contender.name(), () -> contender.run(workload, database.through(port)))
                .rate();
    }

    /** Returns one entrant's rate divided by another's, round by round. It is empty if either did not run. */
    Figures ratio(Entrant entrant, Entrant base) {
        return rates.getOrDefault(entrant, new Figures()).over(rates.getOrDefault(base, new Figures()));
    }

    private static Map<Entrant, Contender> contenders(Workload workload, WholeCommand callpipe) {
        // Shared transactions are quicker, so they need more rows for the start of a process to count as little.
        WholeCommand longer = callpipe.withInputTimes(workload.engine().pick(3.0, 1.5));
        Map<Entrant, Contender> contenders = new EnumMap<>(Entrant.class);
        contenders.put(Entrant.JDBC_LOOP, new JdbcLoop(true, LOOP_TIME));
        if (commitsEachCallByDefault(workload)) {
            contenders.put(Entrant.CALLPIPE, callpipe);
            contenders.put(Entrant.PSQL, new Psql(callpipe, true));
            contenders.put(Entrant.SPRING_JDBC, new SpringCall(LOOP_TIME));
            contenders.put(Entrant.SPRING_BATCH, new SpringBatch(1, LOOP_TIME));
        } else {
            contenders.put(Entrant.CALLPIPE, longer);
        }
        contenders.put(Entrant.CALLPIPE_SHARED, longer.with(List.of("--commit", "5000", "--no-checkpoint")));
        contenders.put(Entrant.PSQL_SHARED, new Psql(longer, false));
        contenders.put(Entrant.JDBC_LOOP_SHARED, new JdbcLoop(false, LOOP_TIME));
        contenders.put(Entrant.SPRING_BATCH_SHARED, new SpringBatch(1000, LOOP_TIME));
        contenders.put(Entrant.ADD_BATCH, new AddBatch(LOOP_TIME));
        contenders.put(Entrant.FLOOR, new Floor(Bench.SCALE));
        contenders.values().removeIf(contender -> !contender.suits(workload));
        return contenders;
    }

    private static Race run(Workload workload, String distance, Map<Entrant, Contender> contenders) throws Exception {
        Database database = workload.database();
        Map<Entrant, Figures> rates = new EnumMap<>(Entrant.class);
        try (Network network = new Network(database.port())) {
            network.delay(Duration.ofMillis(1));
            int port = distance.equals(LOOPBACK) ? database.port() : network.port();
            // These run in this process, which must have compiled them before they are timed.
            for (Contender contender : contenders.values()) {
                if (!(contender instanceof WholeCommand || contender instanceof Psql)) {
                    rate(contender, workload, database, database.port());
                }
            }
            for (int round = 0; round < Bench.ROUNDS; round++) {
                for (Map.Entry<Entrant, Contender> entry : contenders.entrySet()) {
                    rates.computeIfAbsent(entry.getKey(), entrant -> new Figures())
                            .rounds()
                            .add(rate(entry.getValue(), workload, database, port));
                }
            }
        }
        return new Race(workload, distance, rates);
    }
}
