package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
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
public final class ResultSets {
    public interface Reader {
        void read(ResultSet rows) throws SQLException;
    }

    private final Link link;
    private final JdbcValues values;

    private final Link.Work afterError;

    public ResultSets(Link link, JdbcValues values) {
        this(link, values, () -> {});
    }

    /** @param afterError the cleanup that the driver needs when an error has arrived in place of a result */
    public ResultSets(Link link, JdbcValues values, Link.Work afterError) {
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
    public long readAll(Statement statement, boolean isSet, Reader reader) throws SQLException {
        long[] last = {0};
        readAll(statement, isSet, reader, count -> last[0] = count);
        return last[0];
    }

    /** @param counts receives each update count */
    public void readAll(Statement statement, boolean isSet, Reader reader, LongConsumer counts) throws SQLException {
        try {
            for (boolean set = isSet; set || statement.getUpdateCount() != -1; set = link.moreResults(statement)) {
                if (set) {
                    reader.read(statement.getResultSet());
                } else {
                    counts.accept(statement.getUpdateCount());
                }
            }
        } catch (SQLException e) {
            afterError.run();
            throw e;
        } catch (RuntimeException e) {
            skipRest(statement, e);
            throw e;
        } catch (VirtualMachineError e) {
            link.tear();
            throw e;
        }
    }

    /** Without this, a driver would load all remaining results into memory before its next statement. */
    private void skipRest(Statement statement, RuntimeException reason) throws SQLException {
        try {
            do {
                ResultSet rows = statement.getResultSet();
                if (rows != null) {
                    link.await(() -> {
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

    public void report(ResultSet rows, Results results) throws SQLException {
        List<Field> columns = columns(rows.getMetaData());
        results.set(columns);
        while (link.next(rows)) {
            results.row(row(rows, columns));
        }
    }

    List<@Nullable Object[]> all(ResultSet rows) throws SQLException {
        List<Field> columns = columns(rows.getMetaData());
        return link.all(rows, row -> row(row, columns));
    }

    public List<Field> columns(ResultSetMetaData meta) throws SQLException {
        List<Field> columns = new ArrayList<>();
        for (int i = 1; i <= meta.getColumnCount(); i++) {
            columns.add(new Field(meta.getColumnLabel(i), values.column(meta, i), null, values.origin(meta, i)));
        }
        return columns;
    }

    public @Nullable Object[] row(ResultSet rows, List<Field> columns) throws SQLException {
        @Nullable Object[] row = new Object[columns.size()];
        for (int i = 0; i < row.length; i++) {
            row[i] = values.read(Cell.of(rows, i + 1), columns.get(i).type());
        }
        return row;
    }

    /** Reports the warnings of a single call. */
    public static void notices(Statement statement, Results results) throws SQLException {
        for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
            results.notice(0, "WARNING: " + warning.getMessage());
        }
        statement.clearWarnings();
    }
}
