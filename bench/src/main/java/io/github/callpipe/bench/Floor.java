package io.github.callpipe.bench;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.testkit.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

/** The same calls made wholly inside the server, in one transaction: what no client can beat. */
record Floor(double scale) implements Contender {
    @Override
    public String name() {
        return "floor";
    }

    @Override
    public boolean suits(Workload workload) {
        return workload.floor() != null;
    }

    @Override
    public Lap run(Workload workload, Database database) throws SQLException {
        int rows = (int) (workload.rows() * scale / 3);
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            long start = System.nanoTime();
            Long total = null;
            for (boolean set =
                            statement.execute(requireNonNull(workload.floor()).replace("%d", Integer.toString(rows)));
                    set || statement.getUpdateCount() >= 0;
                    set = statement.getMoreResults()) {
                if (set) {
                    total = requireNonNullElse(total, 0L) + JdbcCalls.sum(statement.getResultSet());
                }
            }
            connection.commit();
            return new Lap(rows, System.nanoTime() - start, total);
        }
    }
}
