package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Kind;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Makes single calls, and hands batches to {@link PgLoop}. Arguments are written as constants: the driver reads the
 * results of a prepared statement in binary after a while, and does not give the server's text for those.
 */
final class PgCaller implements Caller {
    private static final String OWN_CURSOR = "callpipe_rows";
    private static final int FIRST_FETCH = 100;
    private static final int MOST_FETCHED = 10_000;
    private static final long FETCH_CHARACTERS = 1 << 20;

    private interface Page {
        /** @return how many characters the row holds */
        long row(ResultSet row) throws SQLException;

        default void begin(ResultSetMetaData columns) throws SQLException {}
    }

    private final Link link;
    private final PgCall call;
    private final PgLoop loop;
    private final ResultSets sets;

    private final Batching batching;

    PgCaller(Link link, PgCall call) throws SQLException {
        this.batching = batching(link, call.routine);
        this.link = link;
        this.call = call;
        this.loop = new PgLoop(link, call, null);
        this.sets = new ResultSets(link, new PgValues(link));
    }

    @Override
    public Batching batching() {
        return batching;
    }

    private static Batching batching(Link link, Routine routine) throws SQLException {
        if (routine.givesCursors()) {
            return Batching.impossible("each call's cursor must be read before the next call");
        }
        boolean unnamable = routine.parameters().stream()
                .anyMatch(parameter -> parameter.type().sql().isEmpty());
        return unnamable
                ? Batching.impossible("this user may not use the schema of a parameter's type")
                : PgLoop.batching(link);
    }

    @Override
    public List<String> notes() {
        return call.sent.stream()
                .filter(parameter -> parameter.type().sql().startsWith("pg_catalog.text"))
                .map(parameter -> "Parameter " + parameter.label()
                        + " takes any type, and is sent as text. --param declares another.")
                .toList();
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, Allowance allowance, Results results) throws SQLException {
        loop.run(arguments, allowance, results);
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        IntFunction<String> texts = index -> {
            String text = call.text(arguments, index);
            return text == null ? "NULL" : PostgresDialect.string(text);
        };
        try (Statement statement = link.plainStatement()) {
            if (call.givesRows && !call.routine.givesCursors()) {
                rows(statement, call.select(texts), results);
            } else if (call.routine.givesCursors()) {
                cursors(statement, records(statement, texts, results), results);
            } else {
                call.done(records(statement, texts, results).get(0), results);
            }
        }
    }

    /** One record, but for a function that returns a set of cursors. */
    private List<@Nullable Object[]> records(Statement statement, IntFunction<String> texts, Results results)
            throws SQLException {
        String sql = call.isProcedure()
                ? "CALL " + call.call(parameter -> call.argument(parameter, texts))
                : "SELECT " + call.select(texts);
        if (!execute(statement, sql, results) || call.members.isEmpty()) {
            return List.<Object[]>of(new Object[call.members.size()]);
        }
        return link.all(
                statement.getResultSet(),
                row -> call.isProcedure() ? PgText.read(texts(row), call.members) : record(row.getString(1)));
    }

    private @Nullable Object[] record(String text) {
        return call.values(new PgScanner(text), text.isEmpty());
    }

    private static List<@Nullable String> texts(ResultSet row) throws SQLException {
        List<@Nullable String> texts = new ArrayList<>();
        for (int i = 1, count = row.getMetaData().getColumnCount(); i <= count; i++) {
            texts.add(row.getString(i));
        }
        return texts;
    }

    private void rows(Statement statement, String select, Results results) throws SQLException {
        call.beginRows(results);
        boolean[] none = {true};
        fetch(
                statement,
                "DECLARE " + OWN_CURSOR + " NO SCROLL CURSOR FOR SELECT " + select + "; ",
                OWN_CURSOR,
                results,
                row -> {
                    String text = row.getString(1);
                    call.row(record(text), none[0], results);
                    none[0] = false;
                    return text.length();
                });
        call.endRows(none[0], 0, results);
    }

    private void cursors(Statement statement, List<@Nullable Object[]> records, Results results) throws SQLException {
        List<@Nullable Object> outValues = new ArrayList<>();
        for (@Nullable Object[] record : records) {
            for (int i = 0; i < record.length; i++) {
                if (call.members.get(i).type().kind() != Kind.CURSOR) {
                    outValues.add(record[i]);
                } else if (record[i] instanceof String name) {
                    fetch(statement, "", PostgresDialect.name(name), results, new CursorPage(results));
                } else {
                    results.set(List.of());
                }
            }
        }
        results.done(null, outValues.toArray(), 0);
    }

    /** Reads a cursor by FETCH, which unlike the driver's own paging can be cancelled, in pages of about one size. */
    private void fetch(Statement statement, String opening, String cursor, Results results, Page page)
            throws SQLException {
        long wanted = FIRST_FETCH;
        for (boolean first = true; ; first = false) {
            if (!execute(statement, (first ? opening : "") + "FETCH " + wanted + " FROM " + cursor, results)) {
                link.moreResults(statement);
            }
            long rows = 0;
            long characters = 0;
            try (ResultSet fetched = statement.getResultSet()) {
                if (first) {
                    page.begin(fetched.getMetaData());
                }
                for (; fetched.next(); rows++) {
                    characters += page.row(fetched) + 1;
                }
            }
            if (rows < wanted) {
                execute(statement, "CLOSE " + cursor, results);
                return;
            }
            wanted = Math.max(1, Math.min(MOST_FETCHED, FETCH_CHARACTERS * rows / characters));
        }
    }

    private boolean execute(Statement statement, String sql, Results results) throws SQLException {
        try {
            return link.execute(statement, sql);
        } finally {
            for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                results.notice(0, PgErrors.notice(notice));
            }
        }
    }

    private final class CursorPage implements Page {
        private final Results results;
        private final List<Field> columns = new ArrayList<>();

        CursorPage(Results results) {
            this.results = results;
        }

        @Override
        public void begin(ResultSetMetaData meta) throws SQLException {
            columns.addAll(sets.columns(meta));
            results.set(columns);
        }

        @Override
        public long row(ResultSet row) throws SQLException {
            List<@Nullable String> texts = texts(row);
            results.row(PgText.read(texts, columns));
            return texts.stream()
                    .mapToLong(text -> text == null ? 0 : text.length())
                    .sum();
        }
    }
}
