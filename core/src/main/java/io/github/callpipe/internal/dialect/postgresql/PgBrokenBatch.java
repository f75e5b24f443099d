package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.RowCommits;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.IntToLongFunction;

/**
 * Finds out what a committing loop had done when an error ended it. The finished rows are reported once their commits
 * are on disk, followed by the failure of the row that was in progress.
 *
 * @param seen the messages that the loop had sent before the error
 */
record PgBrokenBatch(
        RowCommits commits, Failure failure, PgMessages seen, PgReport report, int calls, IntToLongFunction rowOfCall) {
    /**
     * With this SQLSTATE the server ends a connection in an orderly way: everything that it has sent has arrived, and
     * it commits nothing more.
     */
    private static final String TERMINATED = "57P01";

    /**
     * Reports the batch over a new connection, if the server terminated the lost one in an orderly way. Otherwise only
     * the journal can tell what was committed, so that is left to a later run or to the reconnection.
     */
    void reportAfterLossOf(Link lost) throws SQLException {
        try (Connection other = failure.sqlState().equals(TERMINATED) ? lost.openAnother() : null) {
            if (other != null) {
                Link link = new Link(other);
                new PgTransactions().setAutoCommit(link, true);
                reportOn(link);
                commits.settleAfterLoss();
            }
        }
    }

    void reportOn(Link link) throws SQLException {
        RowCommits.Journal journal = commits.journal();
        if (journal != null) {
            journal.readReports(link, report::read);
        } else {
            seen.readItems(report::read, isLastRowCommitted(link));
        }
        boolean wasCalling = seen.callsBegun() > report.rows();
        boolean kept = wasCalling && PgAutoCommitGuard.mayHaveCommitted(link, seen.lastState(), 1);
        boolean flushes = seen.hasWritten() && PgRowCommits.mayFlush(link);
        String ending = journal != null ? endOfJournal(journal, kept) : flushes ? PgRowCommits.flush() : "";
        link.execute("DO " + PostgresDialect.string("BEGIN " + ending + " END"));
        new PgTransactions().commit(link);
        if (report.rows() < calls) {
            if (!wasCalling) {
                commits.breakOff();
            }
            report.failAsWhole(kept ? failure.notUndone() : failure);
        }
    }

    /**
     * A transaction without an id had no work to lose, so it counts as committed unless the error came from its own
     * commit.
     */
    private boolean isLastRowCommitted(Link link) throws SQLException {
        String id = seen.lastTransaction();
        return id == null
                || (id.isEmpty()
                        ? failure.sqlState().startsWith("57")
                        : "committed".equals(link.text("SELECT pg_catalog.txid_status(?::text::bigint)", id)));
    }

    /** Returns SQL that deletes the "started" entry of a call that has left no work behind, and signs the journal. */
    private String endOfJournal(RowCommits.Journal journal, boolean kept) {
        String retracting = "";
        if (commits.kind() == RowCommits.Kind.BY_ROUTINE && !kept && report.rows() < calls) {
            long row = rowOfCall.applyAsLong(report.rows());
            RowCommits.Keys keys = commits.keys();
            retracting = journal.deleteStarted(row) + "; "
                    + (keys == null ? "" : "IF FOUND THEN " + keys.delete(row) + "; END IF; ");
        }
        return retracting + PgRowCommits.sign(journal, Long.toString(journal.firstEntry() | RowCommits.Journal.SPAN));
    }
}
