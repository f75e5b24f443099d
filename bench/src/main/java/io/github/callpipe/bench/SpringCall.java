package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.simple.SimpleJdbcCall;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Spring's SimpleJdbcCall on one open connection, with the signature from the driver. It runs for a fixed time. */
record SpringCall(Duration time) implements Contender {
    @Override
    public String name() {
        return "Spring JDBC";
    }

    /** It makes one call for a row, runs no scripts, and takes no rows from a function. */
    @Override
    public boolean suits(Workload workload) {
        return workload.form() != Workload.Form.SCRIPT
                && workload.form() != Workload.Form.TWO_STEPS
                && (workload.form() != Workload.Form.ROWS || workload.engine() == Engine.MARIADB);
    }

    @Override
    public Lap run(Workload workload, Database database) throws SQLException {
        boolean fails = workload.form() == Workload.Form.WRITES_OR_FAILS;
        try (Connection connection = DriverManager.getConnection(
                database.jdbcUrl() + workload.engine().pick("&escapeSyntaxCallMode=callIfNoReturn", ""))) {
            SimpleJdbcCall call = new SimpleJdbcCall(new SingleConnectionDataSource(connection, true));
            if (workload.engine() == Engine.MARIADB) {
                call.setCatalogName(database.name());
            }
            (workload.form() == Workload.Form.SCALAR || workload.form() == Workload.Form.DECLARED_SCALAR
                            ? call.withFunctionName(workload.routine())
                            : call.withProcedureName(workload.routine()))
                    .compile();
            // MariaDB keeps the earlier writes of a failed call, even under auto-commit.
            boolean commits = fails && workload.engine() == Engine.MARIADB;
            connection.setAutoCommit(!commits);
            long start = System.nanoTime();
            long total = 0;
            int n = 0;
            while (System.nanoTime() - start < time.toNanos()) {
                try {
                    total += sum(call.execute(workload.input().row(++n).toArray()));
                    if (commits) {
                        connection.commit();
                    }
                } catch (DataAccessException e) {
                    if (!fails) {
                        throw e;
                    } else if (commits) {
                        connection.rollback();
                    }
                }
            }
            return new Lap(n, System.nanoTime() - start, workload.form().writes() ? null : total);
        }
    }

    private static long sum(Map<?, ?> results) {
        long total = 0;
        for (Map.Entry<?, ?> result : results.entrySet()) {
            if (result.getValue() instanceof List<?> rows) {
                total += rows.stream().mapToLong(row -> sum((Map<?, ?>) row)).sum();
            } else if (result.getValue() instanceof Number number
                    && result.getKey().toString().matches("v|return.*")) {
                total += number.longValue();
            }
        }
        return total;
    }
}
