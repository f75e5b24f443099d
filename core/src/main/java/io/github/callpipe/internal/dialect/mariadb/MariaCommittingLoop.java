package io.github.callpipe.internal.dialect.mariadb;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowBoundary;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls in one round trip, each in its own transaction. It is used for a procedure that may end
 * transactions, or whose source is hidden.
 */
final class MariaCommittingLoop {
    /** The block ends with this error code if another run has taken over its journal. */
    private static final int TAKEN_OVER_ERROR_CODE = 31_266;

    private static final String COMMIT = "COMMIT AND NO CHAIN NO RELEASE; ";

    private final TrackedConnection link;
    private final MariaCallSql call;
    private final RoutineHints routineHints;
    private final JdbcResultReader resultSets;

    /**
     * Numbers the calls across all batches, so that a value that an earlier block left in a variable is not mistaken
     * for the current block's.
     */
    private static final AtomicLong CALL_COUNTER = new AtomicLong();

    MariaCommittingLoop(TrackedConnection link, CallShape callShape) {
        this.link = link;
        this.call = new MariaCallSql(callShape.routine());
        this.routineHints = callShape.hints();
        this.resultSets = MariaValues.resultSets(link);
    }

    void replay(RowBoundary.JournalReplay journalReplay, CallResultHandler callResultHandler) {
        journalReplay.report().forEach(new MariaOutcomeReader(call, null, false, callResultHandler)::read);
    }

    /**
     * Runs a batch of calls.
     *
     * @param calls the arguments of all calls, as JSON from {@link MariaJsonArguments}
     */
    void run(String calls, int count, BatchLimits limits, RowCommits commits, CallResultHandler callResultHandler)
            throws SQLException {
        RowCommits.LoopJournalSql loopJournalSql = commits.journal();
        RowCommits.LoopKeySql keys = commits.keys();
        MariaOutcomeReader outcomes = new MariaOutcomeReader(call, null, false, callResultHandler);
        long callsBefore = CALL_COUNTER.getAndAdd(count + 1L);
        Failure[] refused = new Failure[1];
        Failure failure;
        try (PreparedStatement statement = link.connection().prepareStatement(buildBlockSql(commits))) {
            // With a larger fetch size the driver reads ahead past a report, and a later error makes it discard what it
            // has read.
            statement.setFetchSize(1);
            statement.setLong(1, limits.maxMillis() * 1000);
            statement.setLong(2, callsBefore);
            statement.setLong(3, loopJournalSql == null ? 0 : loopJournalSql.firstEntry());
            statement.setString(4, link.sessionId());
            statement.setString(5, calls);
            statement.setString(
                    6, loopJournalSql == null ? null : jsonArrayPerCall(count, limits, loopJournalSql::rowHeader));
            statement.setString(7, keys == null ? null : jsonArrayPerCall(count, limits, keys::key));
            commits.setMayHaveCommitted(true);
            resultSets.readAll(
                    statement,
                    link.execute(statement),
                    rows -> readResultSet(rows, outcomes, refused, callResultHandler));
            failure = refused[0];
        } catch (SQLException e) {
            failure = new MariaTransactions().toFailure(e);
            if (link.isBroken(failure) || failure.vendorCode() == TAKEN_OVER_ERROR_CODE) {
                throw e;
            }
        }
        if (failure != null) {
            recoverFromFailedCall(
                    failure, callsBefore, count, outcomes.reportedCalls(), limits, commits, callResultHandler);
        } else if (outcomes.isLeftOpen()) {
            commits.markLeftOpen();
        }
        if (routineHints.has(RoutineHint.SENDS_RESULT_SETS)) {
            MariaValues.checkResultsWereUtf8(link);
        }
    }

    private static String jsonArrayPerCall(int count, BatchLimits limits, LongFunction<String> ofRow) {
        return JsonText.of(IntStream.range(0, count)
                .mapToLong(limits.rowOfCall())
                .mapToObj(ofRow)
                .toList());
    }

    /** If Callpipe refuses a call's result set, that call is the block's last, and its transaction is still open. */
    private void readResultSet(
            ResultSet rows,
            MariaOutcomeReader outcomes,
            @Nullable Failure[] refused,
            CallResultHandler callResultHandler)
            throws SQLException {
        if (refused[0] != null) {
            return;
        } else if (MariaOutcomeReader.isReport(rows)) {
            outcomes.read(MariaOutcomeReader.fetchReportText(link, rows));
            return;
        }
        try {
            resultSets.reportResultSet(rows, callResultHandler);
        } catch (BadValueException e) {
            refused[0] = Failure.of(e);
        }
    }

    /**
     * Finds out whether the failed call has left work that cannot be rolled back, rolls back the rest, and reports the
     * failure.
     */
    private void recoverFromFailedCall(
            Failure failure,
            long callsBefore,
            int count,
            int reported,
            BatchLimits limits,
            RowCommits commits,
            CallResultHandler callResultHandler)
            throws SQLException {
        List<String> state = link.query(
                        "SELECT COALESCE(@callpipe_call, 0), COALESCE(@callpipe_counters, '')"
                                + MariaValues.NO_ROW_LIMIT,
                        row -> List.of(row.getString(1), row.getString(2)))
                .get(0);
        long begun = Long.parseLong(state.get(0)) - callsBefore;
        if (begun > reported + 1 && begun <= count) {
            throw failure.toSqlException();
        }
        boolean wasCalling = begun == reported + 1;
        boolean kept = wasCalling
                && MariaTransactionGuard.rollBackLoopCall(link, routineHints, state.get(1), failure)
                        .maySurviveRollback();
        MariaTransactions rules = new MariaTransactions();
        rules.rollBack(link);
        RowCommits.LoopJournalSql loopJournalSql = commits.journal();
        RowCommits.LoopKeySql keys = commits.keys();
        if (loopJournalSql != null) {
            long row = limits.rowOfCall().applyAsLong(reported);
            if (!kept && reported < count && loopJournalSql.deleteStarted(link, row) && keys != null) {
                link.execute(keys.deleteSql(row));
            }
            link.execute(loopJournalSql.signSql(
                    Long.toString(loopJournalSql.firstEntry() | RowCommits.LoopJournalSql.BATCH_ENTRY_MASK)));
            rules.commit(link);
        }
        if (reported < count) {
            if (!wasCalling) {
                commits.markFailedOutsideCall();
            }
            callResultHandler.failed(kept ? failure.asNotRolledBack() : failure);
        }
    }

    private String buildBlockSql(RowCommits commits) {
        RowCommits.LoopJournalSql loopJournalSql = commits.journal();
        RowCommits.LoopKeySql keys = commits.keys();
        Routine routine = call.flattenedRoutine;
        String head = "JSON_VALUE(heads, CONCAT('$[', r.call_no - 1, ']'))";
        String key = keys == null
                ? ""
                : keys.insertSql("JSON_VALUE(row_keys, CONCAT('$[', r.call_no - 1, ']'))", "1000 * UNIX_TIMESTAMP()")
                        + "; ";
        String hold = """
                SELECT VARIABLE_VALUE INTO bytes_after FROM information_schema.SESSION_STATUS WHERE VARIABLE_NAME = 'BYTES_SENT' LIMIT 1;
                IF bytes_after <> bytes_before THEN
                    SELECT CONCAT(report, item, '~') AS `callpipe:report`;
                    SET next_entry = NULL;
                    LEAVE each_call;
                END IF;""";
        return SqlResources.fillPlaceholders(
                MariaDbDialect.loadSql("committing.sql"),
                Map.of(
                        "columns",
                        MariaJsonArguments.jsonTableColumns(routine),
                        "start",
                        loopJournalSql == null
                                ? ""
                                : signJournalSql(loopJournalSql, "next_entry")
                                        + insertEntrySql(
                                                loopJournalSql,
                                                "CONCAT(" + head + ", '" + RowCommits.LoopJournalSql.STARTED_MARKER
                                                        + "')")
                                        + key
                                        + COMMIT,
                        "variables",
                        routine.outValues().stream()
                                .map(out -> MariaLoop.declareOutVariable(out, MariaJsonArguments::argumentSql))
                                .collect(joining()),
                        "call",
                        call.callStatement(MariaLoop::argumentSql, "item", false),
                        "values",
                        MariaLoop.quotedOutValues(routine),
                        "hold",
                        commits.stopsAtResultSet() && routineHints.has(RoutineHint.SENDS_RESULT_SETS) ? hold : "",
                        "record",
                        loopJournalSql == null
                                ? ""
                                : insertEntrySql(
                                        loopJournalSql,
                                        "CONCAT(" + head + ", '" + RowCommits.LoopJournalSql.REPORT_MARKER
                                                + "', CONVERT(item USING utf8mb4))"),
                        "end",
                        loopJournalSql == null
                                ? ""
                                : "IF next_entry IS NOT NULL THEN "
                                        + signJournalSql(
                                                loopJournalSql,
                                                "next_entry | " + RowCommits.LoopJournalSql.BATCH_ENTRY_MASK)
                                        + COMMIT
                                        + "END IF;"));
    }

    private static String signJournalSql(RowCommits.LoopJournalSql loopJournalSql, String entry) {
        return loopJournalSql.signSql(entry) + "; IF ROW_COUNT() = 0 THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = "
                + TAKEN_OVER_ERROR_CODE + ", MESSAGE_TEXT = 'another run has taken over the checkpoint'; END IF; ";
    }

    private static String insertEntrySql(RowCommits.LoopJournalSql loopJournalSql, String content) {
        return loopJournalSql.insertSql("next_entry", content) + "; SET next_entry = next_entry + 1; ";
    }
}
