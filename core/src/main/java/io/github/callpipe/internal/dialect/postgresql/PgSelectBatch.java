package io.github.callpipe.internal.dialect.postgresql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowBoundary;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.UnconfirmedBatchException;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiteralScanner;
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
final class PgSelectBatch {
    /**
     * Any write gives the transaction an id. A read-only transaction would not prove the absence of writes, because a
     * routine can swallow the error.
     */
    private static final String HAS_NOT_WRITTEN_SQL = "pg_catalog.txid_current_if_assigned() IS NULL";

    /** A longer result is left to the loop, which sends it in chunks. */
    private static final int MAX_RESULT_BYTES = 8 << 20;

    private final TrackedConnection link;
    private final PgCallSql call;
    private final Map<PgFormatSettings.SettingsWrapper, PreparedStatement> statements = new HashMap<>();

    /** This is true once the query's transaction has turned out to have written, as it would again. */
    private boolean hasWritten;

    PgSelectBatch(TrackedConnection link, PgCallSql call) {
        this.link = link;
        this.call = call;
    }

    /**
     * Returns whether a batch can run as one query. Rows that should each have a transaction may share one only if they
     * cannot tell the difference. A function without arguments is excluded, because the planner might make one call for
     * all rows.
     */
    boolean canRunAsQuery(RowBoundary rowBoundary) {
        boolean mayShare = rowBoundary instanceof RowCommits commits
                ? commits.kind() == RowCommits.RowCommitMode.UNTIL_WRITE && call.hints.has(RoutineHint.DETERMINISTIC)
                : call.hints.has(
                        rowBoundary == RowBoundary.SharedTransaction.PLAIN
                                ? RoutineHint.NO_SIDE_EFFECTS
                                : RoutineHint.DETERMINISTIC);
        return mayShare
                && call.hints.has(RoutineHint.READS_ONLY)
                && !hasWritten
                && !call.isProcedure()
                && !call.sentParameters.isEmpty()
                && !call.recordFields.isEmpty()
                && !call.routine.returnsOpenRows();
    }

    /**
     * Runs the calls in one query.
     *
     * @param millis how long the calls may take
     * @return whether the result was short enough for another such query
     */
    boolean run(List<@Nullable Object[]> calls, long millis, PgReportReader report, CallResultHandler callResultHandler)
            throws SQLException {
        String answer = executeAndVerify(calls, millis);
        if (call.returnsRows) {
            readRows(new PgLiteralScanner(answer), calls.size(), callResultHandler);
        } else {
            report.read(answer);
        }
        return answer.length() < PgBatchBlock.REPORT_LIMIT_BYTES;
    }

    private String executeAndVerify(List<@Nullable Object[]> calls, long millis) throws SQLException {
        PgFormatSettings.SettingsWrapper settingsWrapper =
                PgFormatSettings.of(link).wrapper();
        PreparedStatement prepared = statements.get(settingsWrapper);
        if (prepared == null) {
            prepared = link.trackStatement(
                    link.connection().prepareStatement(PgFormatSettings.wrap(settingsWrapper, buildSql())));
            statements.put(settingsWrapper, prepared);
        }
        for (int i = 0; i < call.sentParameters.size(); i++) {
            prepared.setString(i + 1, call.arrayLiteral(calls, i));
        }
        prepared.setString(call.sentParameters.size() + 1, millis + " ms");

        try (PgNotices notices = new PgNotices(link, prepared)) {
            link.execute(prepared);

            if (settingsWrapper.enter() != null) {
                link.moreResults(prepared);
            }
            List<String> before = readNextResult(prepared);
            List<String> answer = readNextResult(prepared);
            List<String> after = readNextResult(prepared);
            hasWritten = after.isEmpty();
            if (notices.isEmpty() && answer.size() == 1 && after.equals(before)) {
                return answer.get(0);
            }
        } catch (SQLException e) {
            Failure failure = PgErrors.toFailure(e);
            if (new PgTransactions().classify(failure) == TransactionSupport.FailureCause.CANCELLED
                    || link.isBroken(failure)) {
                throw e;
            }
        }
        throw new UnconfirmedBatchException(UnconfirmedBatchException.UnconfirmedReason.SHORTCUT);
    }

    private List<String> readNextResult(PreparedStatement statement) throws SQLException {
        List<String> texts = link.readAllRows(statement.getResultSet(), row -> row.getString(1));
        link.moreResults(statement);
        return texts;
    }

    private void readRows(PgLiteralScanner items, int calls, CallResultHandler callResultHandler) {
        long owner = items.readNumber();
        for (int number = 1; number <= calls; number++) {
            call.beginRows(callResultHandler);
            boolean none = true;
            for (; owner == number; owner = items.readNumber()) {
                call.reportRow(call.readRecord(items), none, callResultHandler);
                items.skip(';');
                none = false;
            }
            call.endRows(none, 0, callResultHandler);
        }
    }

    private String buildSql() {
        String arrays = IntStream.range(0, call.sentParameters.size())
                .mapToObj(index -> "pg_catalog.unnest(?::text::" + call.arrayType(index) + ")")
                .collect(joining(", "));
        String names = IntStream.range(0, call.sentParameters.size())
                .mapToObj(index -> "a" + index)
                .collect(joining(", "));
        // In a select list the arrays are unnested on the fly, which is faster, but the calls get no numbers.
        String from = call.returnsRows
                ? " FROM ROWS FROM (" + arrays + ") WITH ORDINALITY r (" + names + ", n)"
                : " FROM (SELECT " + arrays + " OFFSET 0) r (" + names + ")";
        String made = call.callExpression(parameter -> call.argumentSql(parameter, index -> "r.a" + index));
        // A query cannot stop early, but it can fail, so it divides by zero before a call that must not be made. That
        // includes any call while cursors are open, because no rollback could reopen a cursor that the call had closed.
        String mayGoOn = "pg_catalog.clock_timestamp() < (SELECT CASE WHEN " + PgLeftoverStateSql.OPEN_CURSORS_SQL
                + " IS NULL THEN pg_catalog.clock_timestamp() + ?::text::interval ELSE '-infinity' END)";
        String calls = from + " WHERE 1 / (" + mayGoOn + ")::int = 1";
        String items = "SELECT " + (call.returnsRows ? "n::text || " : "")
                + (call.dependsOnOutputSettings
                        ? call.resultTextSql("v") + " AS item FROM (SELECT " + (call.returnsRows ? "n, " : "") + made
                                + " AS v" + calls + " OFFSET 0) c"
                        : call.resultTextSql(made) + " AS item" + calls);
        String state = "SELECT " + call.transientSettingsSql();
        return state
                + "; SELECT answer FROM (SELECT pg_catalog.concat(pg_catalog.string_agg(item, ';'), ';') AS answer FROM ("
                + items + ") i) a WHERE pg_catalog.octet_length(answer) < "
                + MAX_RESULT_BYTES + "; " + state + " WHERE " + HAS_NOT_WRITTEN_SQL;
    }
}
