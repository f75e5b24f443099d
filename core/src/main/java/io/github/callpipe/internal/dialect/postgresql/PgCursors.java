package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Resources;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.value.Field;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads cursors in pages of bounded size. Unlike the driver's own paging, that can be cancelled. */
final class PgCursors {
    private static final String OWN = "callpipe_rows";

    /** Without the right to use plpgsql, a page can only be so many rows. */
    private static final int PLAIN_PAGE = 100;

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
        read("", cursor, results);
    }

    /** Reports the columns and the rows of a query, which is planned as it would be without a cursor. */
    void query(String sql, Results results) throws SQLException {
        String fraction = PostgresDialect.string(requireNonNull(link.text("SHOW cursor_tuple_fraction")));
        read(
                "SET LOCAL cursor_tuple_fraction = 1; " + declare(sql) + "SET LOCAL cursor_tuple_fraction = " + fraction
                        + "; ",
                OWN,
                results);
    }

    /**
     * Reads a query that gives the text of a record in each row, or empty text for a null one.
     *
     * @param results takes the notices
     * @param record takes a scanner that stands before each
     */
    void records(String sql, Results results, Consumer<PgScanner> record) throws SQLException {
        fetch(
                declare(sql),
                OWN,
                "text",
                results,
                rows -> {},
                row -> record.accept(new PgScanner(row.getString(1))),
                record);
    }

    private static String declare(String sql) {
        return "DECLARE " + OWN + " NO SCROLL CURSOR FOR " + sql + "\n; ";
    }

    private void read(String opening, String cursor, Results results) throws SQLException {
        List<Field> columns = new ArrayList<>();
        fetch(
                opening,
                cursor,
                "record",
                results,
                rows -> {
                    columns.addAll(sets.columns(rows.getMetaData()));
                    results.set(columns);
                },
                row -> results.row(sets.row(row, columns)),
                items -> results.row(PgText.read(items.record().subList(0, columns.size()), columns)));
    }

    /** The first row comes by a plain FETCH, which tells the columns. The first page shares its round trip. */
    private void fetch(
            String opening,
            String cursor,
            String type,
            Results results,
            ResultSets.Reader begin,
            ResultSets.Reader plain,
            Consumer<PgScanner> paged)
            throws SQLException {
        String name = PostgresDialect.name(cursor);
        String page = pagesByBytes
                ? "DO "
                        + PostgresDialect.string(Resources.fill(
                                PostgresDialect.sql("page.sql"),
                                Map.of("cursor", PostgresDialect.string(cursor), "type", type)))
                        + "; SELECT pg_catalog.current_setting('callpipe.data')"
                : "FETCH " + PLAIN_PAGE + " FROM " + name;
        try (Statement statement = link.plainStatement()) {
            try (ResultSet first = next(
                    statement, execute(link, statement, opening + "FETCH 1 FROM " + name + "; " + page, results))) {
                begin.read(first);
                each(first, plain);
            }
            boolean isSet = link.moreResults(statement);
            while (pagesByBytes
                    ? hasMore(next(statement, isSet), paged)
                    : each(next(statement, isSet), plain) == PLAIN_PAGE) {
                isSet = execute(link, statement, page, results);
            }
            if (!pagesByBytes) {
                execute(link, statement, "CLOSE " + name, results);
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

    /** Executes a statement of a single call, and reports its notices, also those before an error. */
    static boolean execute(Link link, Statement statement, String sql, Results results) throws SQLException {
        try (PgNotices notices = new PgNotices(link, statement)) {
            try {
                return link.execute(statement, sql);
            } finally {
                notices.drainTo((state, text) -> results.notice(0, text));
            }
        }
    }
}
