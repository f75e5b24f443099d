package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.stream.IntStream;

/** JDBC's own batches, with a commit for each thousand calls. It runs for a fixed time. */
record AddBatch(Duration time) implements Contender {
    private static final int CALLS = 1000;

    @Override
    public String name() {
        return "addBatch";
    }

    @Override
    public boolean suits(Workload workload) {
        return JdbcCalls.canBatch(workload);
    }

    @Override
    public Lap run(Workload workload, Database database) throws SQLException {
        try (Connection connection = database.connect();
                JdbcCalls calls = new JdbcCalls(workload, connection)) {
            connection.setAutoCommit(false);
            long start = System.nanoTime();
            int n = 0;
            for (; System.nanoTime() - start < time.toNanos(); n += CALLS) {
                calls.callInOneBatch(
                        IntStream.rangeClosed(n + 1, n + CALLS).boxed().toList());
                connection.commit();
            }
            return new Lap(n, System.nanoTime() - start, null);
        }
    }
}
