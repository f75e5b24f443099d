package io.github.callpipe.internal.dialect.postgresql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Transactions;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Many calls of a function that writes nothing, from the select list of one query. That is several times as fast as
 * {@link PgLoop}, and answers in the same form, except that a set has no dot: each row has the number of its call before it.
 * It cannot tell whose an error or a notice is, and leaves those batches to the loop.
 */
final class PgQuery {
    private final Link link;
    private final PgCall call;
    private @Nullable PreparedStatement prepared;

    PgQuery(Link link, PgCall call) {
        this.link = link;
        this.call = call;
    }

    /** Without an argument, the planner might make one call for all rows. */
    boolean suits() {
        return call.readsOnly
                && !call.isProcedure()
                && !call.sent.isEmpty()
                && !call.members.isEmpty()
                && !call.routine.returnsOpenRows();
    }

    /** @return null if the batch is for the loop */
    @Nullable
    String run(List<@Nullable Object[]> calls) throws SQLException {
        if (prepared == null) {
            prepared = link.keep(link.connection().prepareStatement(sql()));
        }
        for (int i = 0; i < call.sent.size(); i++) {
            prepared.setString(i + 1, column(calls, i));
        }
        try {
            link.execute(prepared);
        } catch (SQLException e) {
            Failure failure = PgErrors.failure(e);
            if (new PgTransactions().fault(failure) == Transactions.Fault.CANCELLED || link.isBroken(failure)) {
                throw e;
            }
            link.execute("ROLLBACK TO callpipe_query; RELEASE callpipe_query");
            return null;
        }
        link.moreResults(prepared);
        try (ResultSet answer = prepared.getResultSet()) {
            return answer.next() && prepared.getWarnings() == null ? answer.getString(1) : null;
        }
    }

    private String column(List<@Nullable Object[]> calls, int index) {
        StringBuilder array = new StringBuilder(8 * calls.size()).append('{');
        for (@Nullable Object[] arguments : calls) {
            call.append(array, arguments, index);
        }
        array.setCharAt(array.length() - 1, '}');
        return array.toString();
    }

    void readRows(PgScanner items, int calls, Results results) {
        long owner = items.number();
        for (int number = 1; number <= calls; number++) {
            call.beginRows(results);
            boolean none = true;
            for (; owner == number; owner = items.number()) {
                call.row(call.values(items, !items.sees('(')), none, results);
                items.skip(';');
                none = false;
            }
            call.endRows(none, 0, results);
        }
    }

    private String sql() {
        String arrays = call.sent.stream()
                .map(parameter -> "pg_catalog.unnest(?::text::text[])")
                .collect(joining(", "));
        String names = IntStream.range(0, call.sent.size())
                .mapToObj(index -> "a" + index)
                .collect(joining(", "));
        String items = "SELECT " + (call.givesRows ? "r.n::text || " : "") + call.select(index -> "r.a" + index)
                + " AS item FROM ROWS FROM (" + arrays + ")"
                + (call.givesRows ? " WITH ORDINALITY r (" + names + ", n)" : " r (" + names + ")");
        return "SAVEPOINT callpipe_query; SELECT answer FROM (SELECT pg_catalog.concat(pg_catalog.string_agg(item, ';'), ';') AS answer FROM ("
                + items + ") i) a WHERE pg_catalog.octet_length(answer) < " + PgLoop.MOST_BYTES
                + "; RELEASE callpipe_query";
    }
}
