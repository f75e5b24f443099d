package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;

/**
 * Settles a loop that commits each row, after a failure has ended it.
 *
 * @param markBefore the mark from which the loop counted down, so that its first row had the next lower mark
 * @param reported how many calls have been reported already
 * @param rowOfCall gives the input row's number for the index of a call
 * @param wasOpenAfterCall whether a transaction that can be committed was open when the failed call returned
 */
record SqlServerInterruptedBatch(
        TrackedConnection link,
        SqlServerLoopSql loop,
        long markBefore,
        int reported,
        IntToLongFunction rowOfCall,
        boolean wasOpenAfterCall) {

    /**
     * Ends the open transaction, and reports the committed rows whose reports a cancel has discarded, followed by the
     * failure.
     */
    void report(Failure failure, boolean wasCalling, int calls, CallResultHandler callResultHandler)
            throws SQLException {
        // A procedure that has rolled back has removed its row's mark, so the open transaction holds only its later
        // work.
        boolean keepsLaterWork = wasCalling
                && wasOpenAfterCall
                && loop.call().shape().hints().has(RoutineHint.WRITES_AFTER_ROLLBACK)
                && readTurnOfMark("") != reported + 1;
        if (keepsLaterWork && loop.journal() != null) {
            execute(loop.recordStartSql(reported, rowOfCall.applyAsLong(reported)), rows -> {});
            requireNonNull(loop.commits()).markFailedCallRecorded();
        }
        long lastCommittedTurn = readTurnOfMark((keepsLaterWork
                        ? SqlServerTransactionGuard.commitDownToDepthSql(0)
                        : SqlServerTransactionGuard.ROLLBACK_SQL)
                + "; ");
        List<String> missed = lastCommittedTurn > reported && loop.keepsWork() ? readMissedReports() : List.of();
        RowCommits.LoopJournalSql journal = loop.journal();
        if (journal != null) {
            long complete = journal.firstEntry() | RowCommits.LoopJournalSql.BATCH_ENTRY_MASK;
            execute(SqlServerLoopSql.signSql(journal, Long.toString(complete)), rows -> {});
        }
        new SqlServerTransactions().commit(link);
        SqlServerReport report = new SqlServerReport(loop.call().routine());
        missed.forEach(text -> report.read(text, callResultHandler));
        int done = reported + missed.size();
        if (done < calls) {
            if (!wasCalling) {
                requireNonNull(loop.commits()).markFailedOutsideCall();
            }
            callResultHandler.failed(keepsLaterWork || lastCommittedTurn > done ? failure.asNotRolledBack() : failure);
        }
    }

    /** Runs the SQL, and returns the number of the call whose mark is then in place, or 0 if the mark is older. */
    private long readTurnOfMark(String first) throws SQLException {
        long[] mark = {0};
        execute(first + "SELECT xact FROM #callpipe", rows -> mark[0] = link.next(rows) ? rows.getLong(1) : 0);
        long turn = markBefore - mark[0];
        return mark[0] < 0 && turn > 0 && turn <= Short.MAX_VALUE ? turn : 0;
    }

    private List<String> readMissedReports() throws SQLException {
        RowCommits.LoopJournalSql journal = loop.journal();
        if (journal == null) {
            return link.query(
                    "SELECT report FROM " + SqlServerLoopSql.REPORTS_TABLE + " WHERE mark < ? ORDER BY mark DESC",
                    row -> row.getString(1),
                    markBefore - reported);
        }
        List<String> all = new ArrayList<>();
        journal.readReports(link, all::add);
        return all.subList(reported, all.size());
    }

    /** These round trips cannot be cancelled. */
    private void execute(String sql, JdbcResultReader.ResultSetConsumer reader) throws SQLException {
        try (Statement statement = link.createRawStatement()) {
            new JdbcResultReader(link, new JdbcValues())
                    .readAll(statement, link.callDriver(() -> statement.execute(sql)), reader);
        }
    }
}
