package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Firebird;
import io.github.callpipe.testkit.MySql;
import io.github.callpipe.testkit.Network;
import io.github.callpipe.testkit.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The writing procedure on the servers that have no loop of their own, 1 ms away. */
final class OtherServers {
    private static final String TABLE = "CREATE TABLE t (n int PRIMARY KEY, v bigint)";
    private static final Pattern PORT = Pattern.compile("(?<=127\\.0\\.0\\.1:|localhost:)\\d+");
    private static final int ROWS = (int) (150_000 * Bench.SCALE);
    private static final Duration LOOP_TIME = Duration.ofSeconds(2);

    private OtherServers() {}

    static void print(WholeCommand callpipe) throws Exception {
        Figures.printHead("server", "JDBC loop, calls/s", "Callpipe");
        Database mySql = MySql.fresh(TABLE, "CREATE PROCEDURE put(n int) INSERT INTO t VALUES (n, 2 * n)");
        compare(callpipe, "MySQL", new Sql(mySql.jdbcUrl()), "CALL put(?)");
        compare(
                callpipe,
                "Firebird",
                Firebird.fresh(TABLE, "CREATE PROCEDURE put(n int) AS BEGIN INSERT INTO t VALUES (:n, 2 * :n); END"),
                "EXECUTE PROCEDURE put(?)");
    }

    private static void compare(WholeCommand callpipe, String server, Sql near, String call) throws Exception {
        Workload workload = Workloads.of(Engine.MARIADB, Workload.Form.WRITES);
        Figures loop = new Figures();
        Figures own = new Figures();
        try (Network network = new Network(Integer.parseInt(
                PORT.matcher(near.url()).results().findFirst().orElseThrow().group()))) {
            network.delay(Duration.ofMillis(1));
            String far = PORT.matcher(near.url()).replaceFirst(Integer.toString(network.port()));
            for (int round = 0; round < Bench.ROUNDS; round++) {
                loop.rounds().add(checked(near, workload, loop(far, call)));
                own.rounds().add(checked(near, workload, callpipe.run(workload, far, ROWS, List.of(), process -> {})));
            }
        }
        Figures.printRow(List.of(
                server,
                String.format(Locale.ROOT, "%,.0f", loop.median()),
                own.over(loop).spread()));
    }

    private static Contender.Lap loop(String url, String call) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url);
                PreparedStatement statement = connection.prepareStatement(call)) {
            long start = System.nanoTime();
            int n = 0;
            while (System.nanoTime() - start < LOOP_TIME.toNanos()) {
                statement.setInt(1, ++n);
                statement.execute();
            }
            return new Contender.Lap(n, System.nanoTime() - start, null);
        }
    }

    /** Leaves the table empty. */
    private static double checked(Sql database, Workload workload, Contender.Lap lap) {
        if (!database.rows("SELECT SUM(v) FROM t").equals(List.of(Long.toString(workload.expected(lap.calls()))))) {
            throw new IllegalStateException("a write was lost or doubled");
        }
        // Firebird clears deleted rows away when they are next read.
        database.run("DELETE FROM t");
        database.rows("SELECT COUNT(*) FROM t");
        return lap.rate();
    }
}
