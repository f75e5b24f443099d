package io.github.callpipe.internal.dialect.postgresql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Boundary;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.dialect.postgresql.text.PgScanner;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls of a function from the select list of one query. The catalog must declare the function free of side
 * effects. The query is several times as fast as the loop, and reports in the same format, except that no dot ends a
 * set: each row is preceded by the number of its call instead. The query cannot attribute an error or a notice to a
 * call, so its result counts only if the server reports no error, no notice and no write.
 */
final class PgQuery {
    /**
     * Any write gives the transaction an id. A read-only transaction would not prove the absence of writes, because a
     * routine can swallow the error.
     */
    private static final String UNWRITTEN = "pg_catalog.txid_current_if_assigned() IS NULL";

    /** A longer result is left to the loop, which sends it in chunks. */
    private static final int MOST_BYTES = 8 << 20;

    private final Link link;
    private final PgCall call;
    private final Map<PgStyles.Bracket, PreparedStatement> statements = new HashMap<>();

    /** This is true once the query's transaction has turned out to have written, as it would again. */
    private boolean hasWritten;

    PgQuery(Link link, PgCall call) {
        this.link = link;
        this.call = call;
    }

    /**
     * Returns whether a batch can run as one query. Rows that should each have a transaction may share one only if they
     * cannot tell the difference. A function without arguments is excluded, because the planner might make one call for
     * all rows.
     */
    boolean suits(Boundary boundary) {
        boolean mayShare = boundary instanceof RowCommits commits
                ? commits.kind() == RowCommits.Kind.UNTIL_WRITE && call.hints.has(Hint.CONSTANT)
                : call.hints.has(boundary == Boundary.Shared.PLAIN ? Hint.FREE_OF_EFFECTS : Hint.CONSTANT);
        return mayShare
                && call.hints.has(Hint.READS_ONLY)
                && !hasWritten
                && !call.isProcedure()
                && !call.sent.isEmpty()
                && !call.members.isEmpty()
                && !call.routine.returnsOpenRows();
    }

    /**
     * Runs the calls in one query.
     *
     * @param millis how long the calls may take
     * @return whether the result was short enough for another such query
     */
    boolean run(List<@Nullable Object[]> calls, long millis, PgReport report, Results results) throws SQLException {
        String answer = ask(calls, millis);
        if (call.givesRows) {
            readRows(new PgScanner(answer), calls.size(), results);
        } else {
            report.read(answer);
        }
        return answer.length() < PgBlock.ENOUGH_BYTES;
    }

    private String ask(List<@Nullable Object[]> calls, long millis) throws SQLException {
        PgStyles.Bracket bracket = PgStyles.of(link).bracket();
        PreparedStatement prepared = statements.get(bracket);
        if (prepared == null) {
            prepared = link.keep(link.connection().prepareStatement(PgStyles.around(bracket, sql())));
            statements.put(bracket, prepared);
        }
        for (int i = 0; i < call.sent.size(); i++) {
            prepared.setString(i + 1, call.column(calls, i));
        }
        prepared.setString(call.sent.size() + 1, millis + " ms");

        try (PgNotices notices = new PgNotices(link, prepared)) {
            link.execute(prepared);

            if (bracket.enter() != null) {
                link.moreResults(prepared);
            }
            List<String> before = texts(prepared);
            List<String> answer = texts(prepared);
            List<String> after = texts(prepared);
            hasWritten = after.isEmpty();
            if (notices.isEmpty() && answer.size() == 1 && after.equals(before)) {
                return answer.get(0);
            }
        } catch (SQLException e) {
            Failure failure = PgErrors.failure(e);
            if (new PgTransactions().fault(failure) == Transactions.Fault.CANCELLED || link.isBroken(failure)) {
                throw e;
            }
        }
        throw new Unconfirmed(Unconfirmed.Reason.SHORTCUT);
    }

    private List<String> texts(PreparedStatement statement) throws SQLException {
        List<String> texts = link.all(statement.getResultSet(), row -> row.getString(1));
        link.moreResults(statement);
        return texts;
    }

    private void readRows(PgScanner items, int calls, Results results) {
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
        String arrays = IntStream.range(0, call.sent.size())
                .mapToObj(index -> "pg_catalog.unnest(?::text::" + call.arrayType(index) + ")")
                .collect(joining(", "));
        String names = IntStream.range(0, call.sent.size())
                .mapToObj(index -> "a" + index)
                .collect(joining(", "));
        // In a select list the arrays are unnested on the fly, which is faster, but the calls get no numbers.
        String from = call.givesRows
                ? " FROM ROWS FROM (" + arrays + ") WITH ORDINALITY r (" + names + ", n)"
                : " FROM (SELECT " + arrays + " OFFSET 0) r (" + names + ")";
        String made = call.call(parameter -> call.argument(parameter, index -> "r.a" + index));
        // A query cannot stop early, but it can fail, so it divides by zero before a call that must not be made. That
        // includes any call while cursors are open, because no rollback could reopen a cursor that the call had closed.
        String mayGoOn = "pg_catalog.clock_timestamp() < (SELECT CASE WHEN " + PgLeftovers.CURSORS
                + " IS NULL THEN pg_catalog.clock_timestamp() + ?::text::interval ELSE '-infinity' END)";
        String calls = from + " WHERE 1 / (" + mayGoOn + ")::int = 1";
        String items = "SELECT " + (call.givesRows ? "n::text || " : "")
                + (call.styled
                        ? call.printed("v") + " AS item FROM (SELECT " + (call.givesRows ? "n, " : "") + made + " AS v"
                                + calls + " OFFSET 0) c"
                        : call.printed(made) + " AS item" + calls);
        String state = "SELECT " + call.passingSettings();
        return state
                + "; SELECT answer FROM (SELECT pg_catalog.concat(pg_catalog.string_agg(item, ';'), ';') AS answer FROM ("
                + items + ") i) a WHERE pg_catalog.octet_length(answer) < "
                + MOST_BYTES + "; " + state + " WHERE " + UNWRITTEN;
    }
}
