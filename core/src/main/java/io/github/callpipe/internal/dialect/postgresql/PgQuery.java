package io.github.callpipe.internal.dialect.postgresql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.Unconfirmed;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Many calls of a function that seems to write nothing, from the select list of one query. That is several times as fast as
 * {@link PgLoop}, and answers in the same form, except that a set has no dot: each row has the number of its call before it.
 * It cannot tell whose an error or a notice is, nor show a call the writes of those before it. So its answer counts
 * only if the server reports none of these.
 */
final class PgQuery {
    /** Any write gives the transaction an id. A read-only transaction would be no test, as a routine can swallow its error. */
    static final String UNWRITTEN = "pg_catalog.txid_current_if_assigned() IS NULL";

    private final Link link;
    private final PgCall call;
    private final Map<PgStyles.Bracket, PreparedStatement> statements = new HashMap<>();

    PgQuery(Link link, PgCall call) {
        this.link = link;
        this.call = call;
    }

    /** Without an argument, the planner might make one call for all rows. */
    boolean suits(@Nullable PgLeftovers leftovers) {
        return call.readsOnly
                && (leftovers == null || !leftovers.survey.hidesCursors())
                && !call.isProcedure()
                && !call.sent.isEmpty()
                && !call.members.isEmpty()
                && !call.routine.returnsOpenRows();
    }

    /**
     * @param leftovers null where the calls may see what earlier ones left
     * @param millis how long the calls may take
     */
    String run(List<@Nullable Object[]> calls, @Nullable PgLeftovers leftovers, long millis) throws SQLException {
        PgStyles.Bracket bracket = PgStyles.of(link).bracket();
        PreparedStatement prepared = statements.get(bracket);
        if (prepared == null) {
            prepared = link.keep(link.connection().prepareStatement(PgStyles.around(bracket, sql(leftovers))));
            statements.put(bracket, prepared);
        }
        for (int i = 0; i < call.sent.size(); i++) {
            prepared.setString(i + 1, call.column(calls, i));
        }
        prepared.setString(call.sent.size() + 1, millis + " ms");
        long start = System.nanoTime();
        try (PgNotices notices = new PgNotices(link, prepared)) {
            link.execute(prepared);
            boolean inTime = System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(millis);
            if (bracket.enter() != null) {
                link.moreResults(prepared);
            }
            List<String> before = texts(prepared);
            List<String> answer = texts(prepared);
            if (inTime
                    && notices.isEmpty()
                    && answer.size() == 1
                    && texts(prepared).equals(before)) {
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

    private String sql(@Nullable PgLeftovers leftovers) {
        String arrays = IntStream.range(0, call.sent.size())
                .mapToObj(index -> "pg_catalog.unnest(?::text::" + call.arrayType(index) + ")")
                .collect(joining(", "));
        String names = IntStream.range(0, call.sent.size())
                .mapToObj(index -> "a" + index)
                .collect(joining(", "));
        // In a select list the arrays are read as they go, which is quicker, but the calls get no numbers.
        String from = call.givesRows
                ? " FROM ROWS FROM (" + arrays + ") WITH ORDINALITY r (" + names + ", n)"
                : " FROM (SELECT " + arrays + " OFFSET 0) r (" + names + ")";
        String made = call.call(parameter -> call.argument(parameter, index -> "r.a" + index));
        // A query cannot end early, but it can fail: it divides by zero before a call that must not be made.
        String mayGoOn = "pg_catalog.clock_timestamp() < (SELECT pg_catalog.clock_timestamp() + ?::text::interval)"
                + (leftovers == null || leftovers.named.isEmpty()
                        ? ""
                        : " AND " + leftovers.namedSettings() + " = (SELECT " + leftovers.namedSettings() + ")");
        String calls = from + " WHERE 1 / (" + mayGoOn + ")::int = 1";
        String items = "SELECT " + (call.givesRows ? "n::text || " : "")
                + (call.styled
                        ? call.printed("v") + " AS item FROM (SELECT " + (call.givesRows ? "n, " : "") + made + " AS v"
                                + calls + " OFFSET 0) c"
                        : call.printed(made) + " AS item" + calls);
        String state = "SELECT " + (leftovers == null ? call.passingSettings() : leftovers.thorough());
        return state
                + "; SELECT answer FROM (SELECT pg_catalog.concat(pg_catalog.string_agg(item, ';'), ';') AS answer FROM ("
                + items + ") i) a WHERE pg_catalog.octet_length(answer) < "
                + PgBlock.MOST_BYTES + "; " + state + " WHERE " + UNWRITTEN;
    }
}
