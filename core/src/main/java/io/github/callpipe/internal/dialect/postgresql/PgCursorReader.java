package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiteralScanner;
import io.github.callpipe.internal.dialect.postgresql.text.PgTextCodec;
import io.github.callpipe.internal.sql.SqlResources;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads cursors in pages of bounded size. Unlike the driver's own paging, this can be cancelled. */
final class PgCursorReader {
    private static final String OWN_CURSOR_NAME = "callpipe_rows";

    /** Without the privilege to use plpgsql, a page can be limited only by its number of rows, and not by bytes. */
    private static final int ROWS_PER_PLAIN_PAGE = 100;

    private static final AtomicLong DESCRIBE_COUNTER = new AtomicLong();

    private final TrackedConnection link;
    private final JdbcResultReader resultSets;
    private final boolean pagesByBytes;

    PgCursorReader(TrackedConnection link, JdbcResultReader resultSets, boolean hasPlpgsql) {
        this.link = link;
        this.resultSets = resultSets;
        this.pagesByBytes = hasPlpgsql;
    }

    /** Reports the columns and the rows of an open cursor, and closes it. */
    void read(String cursor, CallResultHandler callResultHandler) throws SQLException {
        List<Field> columns = describe(cursor);
        callResultHandler.beginResultSet(columns);
        fetchAll(
                "",
                cursor,
                true,
                callResultHandler,
                row -> callResultHandler.row(resultSets.readRow(row, columns)),
                items -> {
                    // A record without fields has the same text as a record with a single null.
                    List<@Nullable String> texts = items.readRecord();
                    callResultHandler.row(PgTextCodec.read(
                            columns.isEmpty() && texts.size() == 1 && texts.get(0) == null ? List.of() : texts,
                            columns));
                });
    }

    /** Reports the columns and the rows of a query, which is planned as it would be without a cursor. */
    void readQuery(String sql, CallResultHandler callResultHandler) throws SQLException {
        String fraction = PostgresDialect.stringLiteral(requireNonNull(link.queryString("SHOW cursor_tuple_fraction")));
        try (Statement statement = link.createRawStatement()) {
            PgFormatSettings.of(link)
                    .execute(
                            statement,
                            "SET LOCAL cursor_tuple_fraction = 1; " + declareCursorSql(sql)
                                    + "SET LOCAL cursor_tuple_fraction = " + fraction,
                            callResultHandler);
        }
        read(OWN_CURSOR_NAME, callResultHandler);
    }

    /** Works like {@link #readQuery}, but for a statement that may write, which DECLARE refuses. It needs plpgsql. */
    void readWritingQuery(String sql, CallResultHandler callResultHandler) throws SQLException {
        String opening = "DECLARE source refcursor := '" + OWN_CURSOR_NAME
                + "'; fraction text := pg_catalog.current_setting('cursor_tuple_fraction');"
                + " BEGIN SET LOCAL cursor_tuple_fraction = 1; OPEN source NO SCROLL FOR EXECUTE "
                + PostgresDialect.stringLiteral(sql)
                + "; PERFORM pg_catalog.set_config('cursor_tuple_fraction', fraction, true); END";
        try (Statement statement = link.createRawStatement()) {
            PgFormatSettings.of(link)
                    .execute(statement, "DO " + PostgresDialect.stringLiteral(opening), callResultHandler);
        }
        read(OWN_CURSOR_NAME, callResultHandler);
    }

    /**
     * Reads a query that returns the text of a record in each row, or empty text for a null record.
     *
     * @param callResultHandler receives the notices
     * @param record receives a scanner positioned at each record
     */
    void readRecords(String sql, CallResultHandler callResultHandler, Consumer<PgLiteralScanner> record)
            throws SQLException {
        fetchAll(
                declareCursorSql(sql),
                OWN_CURSOR_NAME,
                false,
                callResultHandler,
                row -> record.accept(new PgLiteralScanner(row.getString(1))),
                record);
    }

    private static String declareCursorSql(String sql) {
        return "DECLARE " + OWN_CURSOR_NAME + " NO SCROLL CURSOR FOR " + sql + "\n; ";
    }

    private List<Field> describe(String cursor) throws SQLException {
        // The driver caches the columns by the statement's text, and the next cursor of this name may have different
        // columns. The comment makes the text unique.
        String sql = "FETCH 1 FROM " + PostgresDialect.quoteName(cursor) + " -- " + DESCRIBE_COUNTER.incrementAndGet();
        try (PreparedStatement fetch = link.connection().prepareStatement(sql)) {
            fetch.setPoolable(false);
            ResultSetMetaData columns = link.callDriver(fetch::getMetaData);
            // The server describes a cursor that does not exist as returning nothing, and reports the error only at the
            // fetch.
            return columns == null ? List.of() : resultSets.columns(columns);
        }
    }

    /**
     * Fetches all pages of a cursor, and closes it.
     *
     * @param prints false if the cursor's only column is already a record's text
     */
    private void fetchAll(
            String opening,
            String cursor,
            boolean prints,
            CallResultHandler callResultHandler,
            JdbcResultReader.ResultSetConsumer plain,
            Consumer<PgLiteralScanner> paged)
            throws SQLException {
        String name = PostgresDialect.quoteName(cursor);
        String page = pagesByBytes
                ? "DO "
                        + PostgresDialect.stringLiteral(SqlResources.fillPlaceholders(
                                PostgresDialect.loadSql("page.sql"),
                                Map.of(
                                        "cursor", PostgresDialect.stringLiteral(cursor),
                                        "type", prints ? "record" : "text",
                                        "printed",
                                                prints
                                                        ? PgFormatSettings.withExactOutputSettings("fetched::text")
                                                        : "fetched")))
                        + "; SELECT pg_catalog.current_setting('callpipe.data')"
                : (prints ? "SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; " : "") + "FETCH "
                        + ROWS_PER_PLAIN_PAGE + " FROM " + name;
        try (Statement statement = link.createRawStatement()) {
            boolean more = true;
            for (String before = opening; more; before = "") {
                ResultSet rows = nextResultSet(
                        statement, PgFormatSettings.of(link).execute(statement, before + page, callResultHandler));
                more = pagesByBytes
                        ? readPageAndCheckForMore(rows, paged)
                        : readEachRow(rows, plain) == ROWS_PER_PLAIN_PAGE;
            }
            if (!pagesByBytes) {
                link.execute(statement, "CLOSE " + name);
            }
        }
    }

    private ResultSet nextResultSet(Statement statement, boolean isSet) throws SQLException {
        boolean found = isSet;
        while (!found && statement.getUpdateCount() != -1) {
            found = link.moreResults(statement);
        }
        return statement.getResultSet();
    }

    private static int readEachRow(ResultSet rows, JdbcResultReader.ResultSetConsumer resultSetConsumer)
            throws SQLException {
        int count = 0;
        for (; rows.next(); count++) {
            resultSetConsumer.read(rows);
        }
        return count;
    }

    private boolean readPageAndCheckForMore(ResultSet page, Consumer<PgLiteralScanner> record) throws SQLException {
        PgLiteralScanner items = new PgLiteralScanner(
                link.readAllRows(page, row -> row.getString(1)).get(0));
        for (; !items.atEnd() && !items.isAt('.'); items.skip(';')) {
            record.accept(items);
        }
        return items.atEnd();
    }
}
