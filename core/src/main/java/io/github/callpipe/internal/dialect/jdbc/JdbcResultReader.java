package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads the results of a statement that has been executed. */
public final class JdbcResultReader {
    public interface ResultSetConsumer {
        void read(ResultSet rows) throws SQLException;
    }

    private final TrackedConnection link;
    private final JdbcValues values;

    private final TrackedConnection.SqlRunnable afterError;

    public JdbcResultReader(TrackedConnection link, JdbcValues values) {
        this(link, values, () -> {});
    }

    /** @param afterError the cleanup that the driver needs when an error has arrived in place of a result */
    public JdbcResultReader(TrackedConnection link, JdbcValues values, TrackedConnection.SqlRunnable afterError) {
        this.afterError = afterError;
        this.link = link;
        this.values = values;
    }

    /**
     * Reads every result to the end, so that a late error surfaces.
     *
     * @param isSet the value that {@code execute} returned
     * @return the last update count, or 0 if there was none
     */
    public long readAll(Statement statement, boolean isSet, ResultSetConsumer resultSetConsumer) throws SQLException {
        long[] last = {0};
        readAll(statement, isSet, resultSetConsumer, count -> last[0] = count);
        return last[0];
    }

    /** @param counts receives each update count */
    public void readAll(Statement statement, boolean isSet, ResultSetConsumer resultSetConsumer, LongConsumer counts)
            throws SQLException {
        try {
            for (boolean set = isSet; set || statement.getUpdateCount() != -1; set = link.moreResults(statement)) {
                if (set) {
                    resultSetConsumer.read(statement.getResultSet());
                } else {
                    counts.accept(statement.getUpdateCount());
                }
            }
        } catch (SQLException e) {
            afterError.run();
            throw e;
        } catch (RuntimeException e) {
            discardRemainingResults(statement, e);
            throw e;
        } catch (VirtualMachineError e) {
            link.markUnusable();
            throw e;
        }
    }

    /** Without this, a driver would load all remaining results into memory before its next statement. */
    private void discardRemainingResults(Statement statement, RuntimeException reason) throws SQLException {
        try {
            do {
                ResultSet rows = statement.getResultSet();
                if (rows != null) {
                    link.awaitResponse(() -> {
                        rows.close();
                        return true;
                    });
                }
            } while (link.moreResults(statement) || statement.getUpdateCount() != -1);
        } catch (SQLException e) {
            afterError.run();
            reason.addSuppressed(e);
        }
    }

    public void reportResultSet(ResultSet rows, CallResultHandler callResultHandler) throws SQLException {
        List<Field> columns = columns(rows.getMetaData());
        callResultHandler.beginResultSet(columns);
        while (link.next(rows)) {
            callResultHandler.row(readRow(rows, columns));
        }
    }

    List<@Nullable Object[]> readAllRows(ResultSet rows) throws SQLException {
        List<Field> columns = columns(rows.getMetaData());
        return link.readAllRows(rows, row -> readRow(row, columns));
    }

    public List<Field> columns(ResultSetMetaData meta) throws SQLException {
        List<Field> columns = new ArrayList<>();
        for (int i = 1; i <= meta.getColumnCount(); i++) {
            columns.add(new Field(
                    meta.getColumnLabel(i), values.columnType(meta, i), null, values.sourceColumnName(meta, i)));
        }
        return columns;
    }

    public @Nullable Object[] readRow(ResultSet rows, List<Field> columns) throws SQLException {
        @Nullable Object[] row = new Object[columns.size()];
        for (int i = 0; i < row.length; i++) {
            row[i] = values.read(JdbcCell.of(rows, i + 1), columns.get(i).type());
        }
        return row;
    }

    /** Reports the warnings of a single call. */
    public static void reportWarnings(Statement statement, CallResultHandler callResultHandler) throws SQLException {
        for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
            callResultHandler.notice(0, "WARNING: " + warning.getMessage());
        }
        statement.clearWarnings();
    }
}
