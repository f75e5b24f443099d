package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.IntToLongFunction;

/**
 * Finds out what a committing loop had done when an error ended it. The finished rows are reported once their commits
 * are on disk, followed by the failure of the row that was in progress.
 *
 * @param messages the messages that the loop had sent before the error
 */
record PgInterruptedBatch(
        RowCommits commits,
        Failure failure,
        PgLoopMessages messages,
        PgReportReader report,
        int calls,
        IntToLongFunction rowOfCall) {
    /**
     * With this SQLSTATE the server ends a connection in an orderly way: everything that it has sent has arrived, and
     * it commits nothing more.
     */
    private static final String ADMIN_SHUTDOWN_SQLSTATE = "57P01";

    /**
     * Reports the batch over a new connection, if the server terminated the lost one in an orderly way. Otherwise only
     * the journal can tell what was committed, so that is left to a later run or to the reconnection.
     */
    void reportAfterConnectionLoss(TrackedConnection lost) throws SQLException {
        try (Connection other = failure.sqlState().equals(ADMIN_SHUTDOWN_SQLSTATE) ? lost.openAnother() : null) {
            if (other != null) {
                TrackedConnection link = new TrackedConnection(other);
                new PgTransactions().setAutoCommit(link, true);
                reportOutcomes(link);
                commits.markSettledAfterConnectionLoss();
            }
        }
    }

    void reportOutcomes(TrackedConnection link) throws SQLException {
        RowCommits.LoopJournalSql loopJournalSql = commits.journal();
        if (loopJournalSql != null) {
            loopJournalSql.readReports(link, report::read);
        } else {
            messages.readItems(report::read, isLastRowCommitted(link));
        }
        boolean wasCalling = messages.callsBegun() > report.reportedRows();
        boolean kept = wasCalling && PgAutoCommitGuard.mayHaveCommitted(link, messages.stateBeforeLastCall(), 1);
        boolean flushes = messages.hasWritten() && PgRowCommits.hasFlushPrivilege(link);
        String ending = loopJournalSql != null
                ? finishJournalSql(loopJournalSql, kept)
                : flushes ? PgRowCommits.flushSql() : "";
        link.execute("DO " + PostgresDialect.stringLiteral("BEGIN " + ending + " END"));
        new PgTransactions().commit(link);
        if (report.reportedRows() < calls) {
            if (!wasCalling) {
                commits.markFailedOutsideCall();
            }
            report.failAsWhole(kept ? failure.asNotRolledBack() : failure);
        }
    }

    /**
     * A transaction without an id had no work to lose, so it counts as committed unless the error came from its own
     * commit.
     */
    private boolean isLastRowCommitted(TrackedConnection link) throws SQLException {
        String id = messages.lastTransactionId();
        return id == null
                || (id.isEmpty()
                        ? failure.sqlState().startsWith("57")
                        : "committed".equals(link.queryString("SELECT pg_catalog.txid_status(?::text::bigint)", id)));
    }

    /** Returns SQL that deletes the "started" entry of a call that has left no work behind, and signs the journal. */
    private String finishJournalSql(RowCommits.LoopJournalSql loopJournalSql, boolean kept) {
        String retracting = "";
        if (commits.kind() == RowCommits.RowCommitMode.BY_ROUTINE && !kept && report.reportedRows() < calls) {
            long row = rowOfCall.applyAsLong(report.reportedRows());
            RowCommits.LoopKeySql keys = commits.keys();
            retracting = loopJournalSql.deleteStartedSql(row) + "; "
                    + (keys == null ? "" : "IF FOUND THEN " + keys.deleteSql(row) + "; END IF; ");
        }
        return retracting
                + PgRowCommits.signJournalSql(
                        loopJournalSql,
                        Long.toString(loopJournalSql.firstEntry() | RowCommits.LoopJournalSql.BATCH_ENTRY_MASK));
    }
}
