package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a batch's subtransactions cost another connection on PostgreSQL. Up to 64 of them fit in shared memory. With
 * more, a reader looks up each row that is newer than the oldest open transaction in pg_subtrans.
 */
final class Neighbours {
    private static final int RECENT = 200_000;

    /** Under a long transaction without rejects, calls need no subtransactions. */
    private static final List<String> WITHOUT = List.of("--commit", "1000");

    private static final List<List<String>> WITH = List.of(List.of("--batch", "60"), List.of());

    private Neighbours() {}

    static void print(WholeCommand callpipe) throws Exception {
        Workload workload = Workload.of(Engine.POSTGRESQL, Workload.Form.WRITES);
        Figures.printHead(
                "old transaction open", "batch", "its key look-ups", "its scans of recent rows", "Callpipe's own rate");
        for (boolean old : List.of(false, true)) {
            Database database = workload.database();
            try (Connection idle = database.connect();
                    Statement statement = idle.createStatement()) {
                idle.setAutoCommit(!old);
                statement.execute("SELECT txid_current()");
                database.run(
                        "CREATE TABLE recent (n int PRIMARY KEY)",
                        "DO $$ BEGIN FOR n IN 1.." + RECENT
                                + " LOOP BEGIN INSERT INTO recent VALUES (n); EXCEPTION WHEN OTHERS THEN RAISE; END; END LOOP; END $$");
                List<Figures> ratios =
                        Stream.generate(Figures::new).limit(3L * WITH.size()).toList();
                for (int round = 0; round < Bench.ROUNDS; round++) {
                    double[] base = rates(callpipe, workload, database, WITHOUT);
                    for (int way = 0; way < WITH.size(); way++) {
                        double[] rates = rates(callpipe, workload, database, WITH.get(way));
                        for (int i = 0; i < rates.length; i++) {
                            ratios.get(3 * way + i).rounds().add(rates[i] / base[i]);
                        }
                    }
                }
                for (int way = 0; way < WITH.size(); way++) {
                    Figures.printRow(Stream.concat(
                                    Stream.of(old ? "yes" : "no", way == 0 ? "60" : "default"),
                                    ratios.subList(3 * way, 3 * way + 3).stream()
                                            .map(Figures::spread))
                            .toList());
                }
            }
        }
    }

    /** Of the neighbour's look-ups and scans while Callpipe writes, and of Callpipe's calls. */
    private static double[] rates(WholeCommand callpipe, Workload workload, Database database, List<String> flags)
            throws Exception {
        long[] nanos = new long[2];
        long[] turns = new long[1];
        try (Connection connection = database.connect();
                PreparedStatement lookUp = connection.prepareStatement("SELECT n FROM recent WHERE n = 7");
                PreparedStatement scan = connection.prepareStatement("SELECT count(*) FROM recent");
                PreparedStatement write = connection.prepareStatement("SELECT txid_current()");
                PreparedStatement begun = connection.prepareStatement("SELECT count(*) FROM t WHERE n = 5000")) {
            int rows = (int) (100_000 * Bench.SCALE) + 5000;
            Contender.Lap lap = workload.checked(
                    database,
                    callpipe.name(),
                    () -> callpipe.run(workload, database, rows, flags, process -> {
                        while (process.isAlive() && JdbcLoop.sum(begun.executeQuery()) == 0) {
                            Thread.sleep(20);
                        }
                        for (; process.isAlive(); turns[0]++) {
                            // A snapshot holds a running transaction only once a later one has committed.
                            write.execute();
                            nanos[0] += timed(lookUp, 7, 20);
                            nanos[1] += timed(scan, RECENT, 1);
                        }
                    }));
            return new double[] {1.0 * turns[0] / nanos[0], 1.0 * turns[0] / nanos[1], lap.rate()};
        }
    }

    private static long timed(PreparedStatement query, long expected, int times) throws SQLException {
        long start = System.nanoTime();
        for (int i = 0; i < times; i++) {
            if (JdbcLoop.sum(query.executeQuery()) != expected) {
                throw new IllegalStateException("the neighbour read other rows than there are");
            }
        }
        return System.nanoTime() - start;
    }
}
