package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.util.List;

/** A call per round trip, with its arguments at hand and no file to read or write. It runs for a fixed time. */
record JdbcLoop(boolean autoCommit, Duration time) implements Contender {
    @Override
    public String name() {
        return autoCommit ? "JDBC loop" : "in one transaction";
    }

    static String sql(Workload workload) {
        String call = workload.routine() + "(?" + ", ?".repeat(workload.fields().size() - 1);
        return switch (workload.form()) {
            case SCALAR -> "SELECT " + call + ")";
            case ROWS -> workload.engine().pick("SELECT * FROM ", "CALL ") + call + ")";
            case OUT -> "CALL " + call + workload.engine().pick(", NULL, NULL)", ", ?, ?)");
            case TWO_STEPS -> "CALL " + call + ", ?)";
            default -> "CALL " + call + ")";
        };
    }

    static void bind(PreparedStatement statement, Workload workload, int n) throws SQLException {
        List<Object> arguments = workload.arguments(n);
        for (int i = 0; i < arguments.size(); i++) {
            statement.setObject(i + 1, arguments.get(i));
        }
    }

    @Override
    public Lap run(Workload workload, Database database) throws SQLException {
        boolean registers = workload.form() == Workload.Form.OUT && workload.engine() == Engine.MARIADB;
        try (Connection connection = database.connect();
                Statement plain = connection.createStatement();
                PreparedStatement first = connection.prepareStatement("SELECT twice(?)");
                PreparedStatement statement = registers
                        ? connection.prepareCall(sql(workload))
                        : connection.prepareStatement(sql(workload))) {
            if (registers) {
                ((CallableStatement) statement).registerOutParameter(2, Types.VARCHAR);
                ((CallableStatement) statement).registerOutParameter(3, Types.BIGINT);
            }
            connection.setAutoCommit(autoCommit);
            long start = System.nanoTime();
            long total = 0;
            int n = 0;
            while (System.nanoTime() - start < time.toNanos()) {
                if (workload.form() == Workload.Form.SCRIPT) {
                    plain.execute((String) workload.arguments(++n).get(0));
                    continue;
                }
                bind(statement, workload, ++n);
                if (workload.form() == Workload.Form.TWO_STEPS) {
                    first.setInt(1, n);
                    statement.setLong(2, sum(first.executeQuery()));
                }
                if (workload.form() == Workload.Form.WRITES_OR_FAILS) {
                    callOrUndo(statement, connection);
                } else if (statement.execute() || registers) {
                    total += registers ? ((CallableStatement) statement).getLong(3) : sum(statement.getResultSet());
                }
            }
            connection.setAutoCommit(true);
            return new Lap(n, System.nanoTime() - start, workload.form().writes() ? null : total);
        }
    }

    /** MariaDB keeps the earlier writes of a failed call, even under auto-commit. There, each call gets a transaction. */
    private void callOrUndo(PreparedStatement statement, Connection connection) throws SQLException {
        boolean commits =
                autoCommit && connection.getMetaData().getDatabaseProductName().equals("MariaDB");
        connection.setAutoCommit(autoCommit && !commits);
        Savepoint before = autoCommit ? null : connection.setSavepoint();
        try {
            statement.execute();
        } catch (SQLException e) {
            if (before != null) {
                connection.rollback(before);
            } else if (commits) {
                connection.rollback();
            }
        }
        if (before != null) {
            connection.releaseSavepoint(before);
        } else if (commits) {
            connection.commit();
        }
    }

    /** Returns the sum of the last column. */
    static long sum(ResultSet rows) throws SQLException {
        try (rows) {
            long total = 0;
            int last = rows.getMetaData().getColumnCount();
            while (rows.next()) {
                total += rows.getLong(last);
            }
            return total;
        }
    }
}
