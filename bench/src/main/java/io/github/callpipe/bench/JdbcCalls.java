package io.github.callpipe.bench;

import io.github.callpipe.bench.Workload.Form;
import io.github.callpipe.testkit.Engine;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.util.List;

/** A workload's calls as a JDBC programmer writes them, with the arguments at hand and no file to read or write. */
final class JdbcCalls implements AutoCloseable {
    private final Workload workload;
    private final Connection connection;
    private final Statement plain;
    private final PreparedStatement firstStep;
    private final PreparedStatement prepared;

    JdbcCalls(Workload workload, Connection connection) throws SQLException {
        this.workload = workload;
        this.connection = connection;
        plain = connection.createStatement();
        firstStep = connection.prepareStatement("SELECT twice(?)");
        if (readsOutParameters()) {
            CallableStatement call = connection.prepareCall(sql());
            call.registerOutParameter(2, Types.VARCHAR);
            call.registerOutParameter(3, Types.BIGINT);
            prepared = call;
        } else {
            prepared = connection.prepareStatement(sql());
        }
    }

    /** JDBC's batches give no results, and cannot reject a failing row. */
    static boolean canBatch(Workload workload) {
        return workload.form() == Form.WRITES || workload.form() == Form.SCRIPT;
    }

    /** Makes the call for row n, and returns the sum of what it gave back. */
    long call(int n) throws SQLException {
        if (workload.form() == Form.SCRIPT) {
            plain.execute(statement(n));
            return 0;
        }
        bind(n);
        if (workload.form() == Form.TWO_STEPS) {
            firstStep.setInt(1, n);
            prepared.setLong(2, sum(firstStep.executeQuery()));
        }
        if (workload.form() == Form.WRITES_OR_FAILS) {
            callOrRollBack();
            return 0;
        }
        boolean hasRows = prepared.execute();
        if (readsOutParameters()) {
            return ((CallableStatement) prepared).getLong(3);
        }
        return hasRows ? sum(prepared.getResultSet()) : 0;
    }

    void callInOneBatch(Iterable<? extends Integer> rows) throws SQLException {
        for (int n : rows) {
            if (workload.form() == Form.SCRIPT) {
                plain.addBatch(statement(n));
            } else {
                bind(n);
                prepared.addBatch();
            }
        }
        (workload.form() == Form.SCRIPT ? plain : prepared).executeBatch();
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

    @Override
    public void close() throws SQLException {
        plain.close();
        firstStep.close();
        prepared.close();
    }

    private boolean readsOutParameters() {
        return workload.form() == Form.OUT && workload.engine() == Engine.MARIADB;
    }

    private String sql() {
        String call = workload.routine() + "(?"
                + ", ?".repeat(workload.input().fields().size() - 1);
        return switch (workload.form()) {
            case SCALAR, DECLARED_SCALAR -> "SELECT " + call + ")";
            case ROWS -> workload.engine().pick("SELECT * FROM ", "CALL ") + call + ")";
            case OUT -> "CALL " + call + workload.engine().pick(", NULL, NULL)", ", ?, ?)");
            case TWO_STEPS -> "CALL " + call + ", ?)";
            case WRITES, WRITES_OR_FAILS, SCRIPT -> "CALL " + call + ")";
        };
    }

    private String statement(int n) {
        return (String) workload.input().row(n).get(0);
    }

    private void bind(int n) throws SQLException {
        List<Object> arguments = workload.input().row(n);
        for (int i = 0; i < arguments.size(); i++) {
            prepared.setObject(i + 1, arguments.get(i));
        }
    }

    private void callOrRollBack() throws SQLException {
        if (!connection.getAutoCommit()) {
            Savepoint before = connection.setSavepoint();
            if (!succeeds()) {
                connection.rollback(before);
            }
            connection.releaseSavepoint(before);
        } else if (workload.engine() == Engine.MARIADB) {
            // MariaDB keeps the earlier writes of a failed call, even under auto-commit.
            plain.execute("BEGIN");
            plain.execute(succeeds() ? "COMMIT" : "ROLLBACK");
        } else {
            succeeds();
        }
    }

    private boolean succeeds() {
        try {
            prepared.execute();
            return true;
        } catch (SQLException e) {
            // The check of the total shows whether only the rows that should fail did so.
            return false;
        }
    }
}
