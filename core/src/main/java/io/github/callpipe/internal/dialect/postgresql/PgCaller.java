package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.value.Kind;
import java.sql.ResultSet;
import java.sql.SQLException;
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
    private final Link link;
    private final PgCall call;
    private final PgLoop loop;
    private final PgCursors cursors;

    private final Batching batching;

    PgCaller(Link link, PgCall call) throws SQLException {
        Batching ofLoop = PgLoop.batching(link);
        this.batching = batching(ofLoop, call.routine);
        this.link = link;
        this.call = call;
        this.loop = new PgLoop(link, call, null);
        this.cursors = new PgCursors(link, new ResultSets(link, new PgValues(link)), ofLoop.possible());
    }

    @Override
    public Batching batching() {
        return batching;
    }

    private static Batching batching(Batching ofLoop, Routine routine) {
        if (routine.givesCursors()) {
            return Batching.impossible("each call's cursor must be read before the next call");
        }
        boolean unnamable = routine.parameters().stream()
                .anyMatch(parameter -> parameter.type().sql().isEmpty());
        return unnamable ? Batching.impossible("this user may not use the schema of a parameter's type") : ofLoop;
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
                rows(call.select(texts), results);
            } else if (call.routine.givesCursors()) {
                cursors(records(statement, texts, results), results);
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
        if (!PgCursors.execute(link, statement, sql, results) || call.members.isEmpty()) {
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

    private void rows(String select, Results results) throws SQLException {
        call.beginRows(results);
        boolean[] none = {true};
        cursors.records("SELECT " + select, results, items -> {
            call.row(call.values(items, !items.sees('(')), none[0], results);
            none[0] = false;
        });
        call.endRows(none[0], 0, results);
    }

    private void cursors(List<@Nullable Object[]> records, Results results) throws SQLException {
        List<@Nullable Object> outValues = new ArrayList<>();
        for (@Nullable Object[] record : records) {
            for (int i = 0; i < record.length; i++) {
                if (call.members.get(i).type().kind() != Kind.CURSOR) {
                    outValues.add(record[i]);
                } else if (record[i] instanceof String name) {
                    cursors.read(name, results);
                } else {
                    results.set(List.of());
                }
            }
        }
        results.done(null, outValues.toArray(), 0);
    }
}
