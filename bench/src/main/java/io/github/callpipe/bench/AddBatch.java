package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;

/** JDBC's own batches, with a commit for each thousand calls. It runs for a fixed time. */
record AddBatch(Duration time) implements Contender {
    private static final int CALLS = 1000;

    @Override
    public String name() {
        return "addBatch";
    }

    /** It gives no results, and cannot set a failing row aside. */
    @Override
    public boolean suits(Workload workload) {
        return workload.form() == Workload.Form.WRITES || workload.form() == Workload.Form.SCRIPT;
    }

    @Override
    public Lap run(Workload workload, Database database) throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = workload.form() == Workload.Form.SCRIPT
                        ? connection.createStatement()
                        : connection.prepareStatement(JdbcLoop.sql(workload))) {
            connection.setAutoCommit(false);
            long start = System.nanoTime();
            int n = 0;
            while (System.nanoTime() - start < time.toNanos()) {
                for (int i = 0; i < CALLS; i++) {
                    if (statement instanceof PreparedStatement call) {
                        JdbcLoop.bind(call, workload, ++n);
                        call.addBatch();
                    } else {
                        statement.addBatch((String) workload.arguments(++n).get(0));
                    }
                }
                statement.executeBatch();
                connection.commit();
            }
            return new Lap(n, System.nanoTime() - start, null);
        }
    }
}
