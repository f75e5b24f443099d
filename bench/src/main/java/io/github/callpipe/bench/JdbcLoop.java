package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** A call per round trip. It runs for a fixed time. */
record JdbcLoop(boolean autoCommit, Duration time) implements Contender {
    @Override
    public String name() {
        return autoCommit ? "JDBC loop" : "JDBC loop in one transaction";
    }

    @Override
    public Lap run(Workload workload, Database database) throws SQLException {
        try (Connection connection = database.connect();
                JdbcCalls calls = new JdbcCalls(workload, connection)) {
            connection.setAutoCommit(autoCommit);
            long start = System.nanoTime();
            long total = 0;
            int n = 0;
            while (System.nanoTime() - start < time.toNanos()) {
                total += calls.call(++n);
            }
            connection.setAutoCommit(true);
            return new Lap(n, System.nanoTime() - start, total);
        }
    }
}
