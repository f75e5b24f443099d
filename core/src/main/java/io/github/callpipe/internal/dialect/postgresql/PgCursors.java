package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.dialect.postgresql.text.PgScanner;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import io.github.callpipe.internal.shared.Resources;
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
final class PgCursors {
    private static final String OWN = "callpipe_rows";

    /** Without the privilege to use plpgsql, a page can be limited only by its number of rows, and not by bytes. */
    private static final int PLAIN_PAGE = 100;

    private static final AtomicLong DESCRIBED = new AtomicLong();

    private final Link link;
    private final ResultSets sets;
    private final boolean pagesByBytes;

    PgCursors(Link link, ResultSets sets, boolean hasPlpgsql) {
        this.link = link;
        this.sets = sets;
        this.pagesByBytes = hasPlpgsql;
    }

    /** Reports the columns and the rows of an open cursor, and closes it. */
    void read(String cursor, Results results) throws SQLException {
        List<Field> columns = describe(cursor);
        results.set(columns);
        fetch("", cursor, true, results, row -> results.row(sets.row(row, columns)), items -> {
            // A record without fields has the same text as a record with a single null.
            List<@Nullable String> texts = items.record();
            results.row(PgText.read(
                    columns.isEmpty() && texts.size() == 1 && texts.get(0) == null ? List.of() : texts, columns));
        });
    }

    /** Reports the columns and the rows of a query, which is planned as it would be without a cursor. */
    void query(String sql, Results results) throws SQLException {
        String fraction = PostgresDialect.string(requireNonNull(link.text("SHOW cursor_tuple_fraction")));
        try (Statement statement = link.plainStatement()) {
            PgStyles.of(link)
                    .execute(
                            statement,
                            "SET LOCAL cursor_tuple_fraction = 1; " + declare(sql)
                                    + "SET LOCAL cursor_tuple_fraction = " + fraction,
                            results);
        }
        read(OWN, results);
    }

    /** Works like {@link #query}, but for a statement that may write, which DECLARE refuses. It needs plpgsql. */
    void select(String sql, Results results) throws SQLException {
        String opening = "DECLARE source refcursor := '" + OWN
                + "'; fraction text := pg_catalog.current_setting('cursor_tuple_fraction');"
                + " BEGIN SET LOCAL cursor_tuple_fraction = 1; OPEN source NO SCROLL FOR EXECUTE "
                + PostgresDialect.string(sql)
                + "; PERFORM pg_catalog.set_config('cursor_tuple_fraction', fraction, true); END";
        try (Statement statement = link.plainStatement()) {
            PgStyles.of(link).execute(statement, "DO " + PostgresDialect.string(opening), results);
        }
        read(OWN, results);
    }

    /**
     * Reads a query that returns the text of a record in each row, or empty text for a null record.
     *
     * @param results receives the notices
     * @param record receives a scanner positioned at each record
     */
    void records(String sql, Results results, Consumer<PgScanner> record) throws SQLException {
        fetch(declare(sql), OWN, false, results, row -> record.accept(new PgScanner(row.getString(1))), record);
    }

    private static String declare(String sql) {
        return "DECLARE " + OWN + " NO SCROLL CURSOR FOR " + sql + "\n; ";
    }

    private List<Field> describe(String cursor) throws SQLException {
        // The driver caches the columns by the statement's text, and the next cursor of this name may have different
        // columns. The comment makes the text unique.
        String sql = "FETCH 1 FROM " + PostgresDialect.name(cursor) + " -- " + DESCRIBED.incrementAndGet();
        try (PreparedStatement fetch = link.connection().prepareStatement(sql)) {
            fetch.setPoolable(false);
            ResultSetMetaData columns = link.ask(fetch::getMetaData);
            // The server describes a cursor that does not exist as returning nothing, and reports the error only at the
            // fetch.
            return columns == null ? List.of() : sets.columns(columns);
        }
    }

    /**
     * Fetches all pages of a cursor, and closes it.
     *
     * @param prints false if the cursor's only column is already a record's text
     */
    private void fetch(
            String opening,
            String cursor,
            boolean prints,
            Results results,
            ResultSets.Reader plain,
            Consumer<PgScanner> paged)
            throws SQLException {
        String name = PostgresDialect.name(cursor);
        String page = pagesByBytes
                ? "DO "
                        + PostgresDialect.string(Resources.fill(
                                PostgresDialect.sql("page.sql"),
                                Map.of(
                                        "cursor", PostgresDialect.string(cursor),
                                        "type", prints ? "record" : "text",
                                        "printed", prints ? PgStyles.exactly("fetched::text") : "fetched")))
                        + "; SELECT pg_catalog.current_setting('callpipe.data')"
                : (prints ? "SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; " : "") + "FETCH "
                        + PLAIN_PAGE + " FROM " + name;
        try (Statement statement = link.plainStatement()) {
            boolean more = true;
            for (String before = opening; more; before = "") {
                ResultSet rows = next(statement, PgStyles.of(link).execute(statement, before + page, results));
                more = pagesByBytes ? hasMore(rows, paged) : each(rows, plain) == PLAIN_PAGE;
            }
            if (!pagesByBytes) {
                link.execute(statement, "CLOSE " + name);
            }
        }
    }

    private ResultSet next(Statement statement, boolean isSet) throws SQLException {
        boolean found = isSet;
        while (!found && statement.getUpdateCount() != -1) {
            found = link.moreResults(statement);
        }
        return statement.getResultSet();
    }

    private static int each(ResultSet rows, ResultSets.Reader reader) throws SQLException {
        int count = 0;
        for (; rows.next(); count++) {
            reader.read(rows);
        }
        return count;
    }

    private boolean hasMore(ResultSet page, Consumer<PgScanner> record) throws SQLException {
        PgScanner items = new PgScanner(link.all(page, row -> row.getString(1)).get(0));
        for (; !items.atEnd() && !items.sees('.'); items.skip(';')) {
            record.accept(items);
        }
        return items.atEnd();
    }
}
