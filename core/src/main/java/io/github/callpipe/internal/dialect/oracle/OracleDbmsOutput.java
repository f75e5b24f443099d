package io.github.callpipe.internal.dialect.oracle;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.function.Consumer;

/**
 * Captures what DBMS_OUTPUT collects while a statement runs. It is enabled only for that statement, because its buffer
 * has no limit.
 */
record OracleDbmsOutput(TrackedConnection link) {
    <T> T captureDuring(TrackedConnection.SqlSupplier<T> statement, Consumer<String> lines) throws SQLException {
        link.execute("BEGIN DBMS_OUTPUT.ENABLE(NULL); END;");
        T result;
        try {
            result = statement.run();
        } catch (SQLException e) {
            try {
                drainTo(lines);
            } catch (SQLException further) {
                e.addSuppressed(further);
            }
            throw e;
        }
        drainTo(lines);
        return result;
    }

    private void drainTo(Consumer<String> lines) throws SQLException {
        try (CallableStatement call =
                link.connection().prepareCall("BEGIN DBMS_OUTPUT.GET_LINES(?, ?); DBMS_OUTPUT.DISABLE; END;")) {
            call.registerOutParameter(1, Types.ARRAY, "SYS.DBMSOUTPUT_LINESARRAY");
            call.registerOutParameter(2, Types.INTEGER);
            call.setInt(2, Integer.MAX_VALUE);
            link.execute(call);
            // The array may be longer than the count.
            int count = call.getInt(2);
            Object[] all =
                    count == 0 ? new Object[0] : (Object[]) call.getArray(1).getArray();
            for (int i = 0; i < count; i++) {
                lines.accept(String.valueOf(requireNonNullElse(all[i], "")));
            }
        }
    }
}
