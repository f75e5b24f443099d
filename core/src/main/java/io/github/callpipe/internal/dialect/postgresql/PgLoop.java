package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Resources;
import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.routine.Parameter;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Many calls in one round trip, made by a DO block. Its answer is a list of items, each ended by a semicolon: a
 * record; nothing, for a null record; a dot after the last row of a set, with any update count; or {@code !} and an error's record.
 */
final class PgLoop {
    /** The SQLSTATE of the message that the block sends before each call, to tell whose notices follow. */
    private static final String MARK = "CP000";

    /** With this much to answer, the block starts no further call. */
    private static final int ENOUGH_BYTES = 2 << 20;

    /** A call that takes the answer past this fails the batch, and is made again alone, where its rows stream. */
    static final int MOST_BYTES = 8 << 20;

    private final Link link;
    private final PgCall call;
    private final Map<Boolean, PreparedStatement> statements = new HashMap<>();

    /** Marks cost a message per call, so they are sent only for as long as there are notices. */
    private boolean marks = true;

    /** Whether the last batch was one that a single query would have served as well: no error, no notice, little to say. */
    private boolean smooth;

    private final PgQuery query;

    private final @Nullable String work;

    /** @param work what to do for each row in place of the call; null for the call */
    PgLoop(Link link, PgCall call, @Nullable String work) {
        this.work = work;
        this.query = new PgQuery(link, call);
        this.link = link;
        this.call = call;
    }

    static Batching batching(Link link) throws SQLException {
        return "t"
                        .equals(
                                link.text(
                                        "SELECT pg_catalog.has_language_privilege(oid, 'USAGE') FROM pg_catalog.pg_language WHERE lanname = 'plpgsql'"))
                ? Batching.POSSIBLE
                : Batching.impossible("the loop in the server needs the right to use plpgsql");
    }

    void run(List<@Nullable Object[]> arguments, Allowance allowance, Results results) throws SQLException {
        long start = System.nanoTime();
        boolean tryQuery = smooth && query.suits();
        String answer = tryQuery ? query.run(arguments) : null;
        boolean queried = answer != null;
        if (answer == null) {
            marks |= tryQuery;
            answer = loop(arguments, allowance, results);
        }
        // A query cannot stop early, so it is only for calls that are far from using up a batch's time.
        smooth = !marks
                && answer.length() < ENOUGH_BYTES
                && System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(allowance.millis()) / 3;
        if (queried && call.givesRows) {
            query.readRows(new PgScanner(answer), arguments.size(), results);
        } else {
            read(new PgScanner(answer), results);
        }
    }

    private String loop(List<@Nullable Object[]> arguments, Allowance allowance, Results results) throws SQLException {
        PreparedStatement statement = statements.get(allowance.isolate());
        if (statement == null) {
            statement = link.keep(link.connection().prepareStatement(sql(allowance.isolate())));
            statements.put(allowance.isolate(), statement);
        }
        statement.setString(1, table(arguments));
        statement.setString(2, Long.toString(allowance.failures()));
        statement.setString(3, allowance.millis() + " ms");
        statement.setString(4, Boolean.toString(marks));
        link.execute(statement);
        notices(statement.getWarnings(), results);
        link.moreResults(statement);
        link.moreResults(statement);
        return link.all(statement.getResultSet(), row -> row.getString(1)).get(0);
    }

    /** A two-dimensional text array. Each row ends in a filler, since an array cannot have empty rows. */
    private String table(List<@Nullable Object[]> calls) {
        StringBuilder table = new StringBuilder("{");
        for (@Nullable Object[] arguments : calls) {
            table.append('{');
            for (int i = 0; i < arguments.length; i++) {
                call.append(table, arguments, i);
            }
            table.append("0},");
        }
        table.setCharAt(table.length() - 1, '}');
        return table.toString();
    }

    private void notices(@Nullable SQLWarning first, Results results) {
        int index = -1;
        marks = false;
        for (SQLWarning notice = first; notice != null; notice = notice.getNextWarning()) {
            if (MARK.equals(notice.getSQLState())) {
                index++;
            } else {
                marks = true;
                results.notice(index, PgErrors.notice(notice));
            }
        }
    }

    private void read(PgScanner items, Results results) {
        boolean atStart = true;
        while (!items.atEnd()) {
            if (items.skip('!')) {
                smooth = false;
                List<@Nullable String> error = items.record();
                results.failed(
                        PgErrors.failure(requireNonNull(error.get(0)), error.get(1), error.get(2), error.get(3)));
                atStart = true;
            } else {
                if (atStart && call.givesRows) {
                    call.beginRows(results);
                }
                boolean endOfRows = items.skip('.');
                if (endOfRows) {
                    call.endRows(atStart, items.number(), results);
                } else if (call.givesRows) {
                    call.row(call.values(items, !items.sees('(')), atStart, results);
                } else {
                    call.done(call.values(items, !items.sees('(')), results);
                }
                atStart = endOfRows || !call.givesRows;
            }
            items.skip(';');
        }
    }

    /** @param isolate whether each call has a handler, and so a subtransaction, of its own */
    private String sql(boolean isolate) {
        String stops = PgTransactions.FAULTS.keySet().stream()
                .sorted()
                .map(state -> "'" + state + "'")
                .collect(joining(", "));
        String handler = PostgresDialect.sql("handler.sql").replace("{stops}", stops);
        Map<String, String> slots = Map.of(
                "mark",
                MARK,
                "enough",
                Integer.toString(ENOUGH_BYTES),
                "call",
                work != null ? work : body(),
                "each handler",
                isolate ? handler : "",
                "outer handler",
                isolate ? "" : handler);
        String block = Resources.fill(PostgresDialect.sql("loop.sql"), slots);
        return "SELECT pg_catalog.set_config('callpipe.data', ?, true) IS NULL, pg_catalog.set_config('callpipe.failures', ?, true),"
                + " pg_catalog.set_config('callpipe.time', ?, true), pg_catalog.set_config('callpipe.marks', ?, true);"
                + " DO " + PostgresDialect.string(block) + "; SELECT pg_catalog.current_setting('callpipe.data')";
    }

    private String body() {
        IntFunction<String> texts = index -> "r[" + (index + 1) + "]";
        String keep = "items := pg_catalog.array_append(items, item); bytes := bytes + pg_catalog.octet_length(item);";
        String keepNothing = "items := pg_catalog.array_append(items, '');";
        if (call.givesRows) {
            return "FOR item IN SELECT " + call.select(texts) + " LOOP " + keep + " IF bytes > " + MOST_BYTES
                    + " THEN RAISE program_limit_exceeded; END IF; END LOOP; items := pg_catalog.array_append(items, '.');";
        }
        if (!call.isProcedure()) {
            return call.members.isEmpty()
                    ? "PERFORM " + call.select(texts) + "; " + keepNothing
                    : "item := " + call.select(texts) + "; " + keep;
        }
        // CALL plans its arguments each time, so they are converted beforehand. That is a third faster for a dozen.
        List<Parameter> held = call.routine.parameters().stream()
                .filter(p -> p.direction().gives() || call.sent.contains(p))
                .toList();
        String made =
                "CALL " + call.call(p -> held.contains(p) ? "arg" + p.position() : call.argument(p, texts)) + "; ";
        String variables = held.stream()
                .map(p -> "arg" + p.position() + " " + p.type().sql() + " := " + call.argument(p, texts) + "; ")
                .collect(joining());
        if (call.outs.isEmpty()) {
            return "DECLARE " + variables + "BEGIN " + made + "END; " + keepNothing;
        }
        String record = call.outs.stream().map(out -> "arg" + out.position()).collect(joining(", "));
        return "DECLARE " + variables + "BEGIN " + made + "item := ROW(" + record + ")::text; END; " + keep;
    }
}
