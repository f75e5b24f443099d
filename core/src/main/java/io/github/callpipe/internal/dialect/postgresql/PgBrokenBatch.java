package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.RowCommits;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.IntToLongFunction;

/**
 * Finds out what a loop that commits had done when an error ended it. That is reported once it is on disk, and then the failure of the row under way.
 *
 * @param seen what the loop had said until then
 */
record PgBrokenBatch(
        RowCommits commits, Failure failure, PgMessages seen, PgReport report, int calls, IntToLongFunction rowOfCall) {
    /** With this error the server ends a connection in good order: all that it has sent has arrived, and it commits nothing more. */
    private static final String TERMINATED = "57P01";

    /** Does nothing where only the journal could tell, for a later run or after reconnecting. */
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

    /** A transaction without an id had no work to lose, so only an error of its own commit counts against it. */
    private boolean isLastRowCommitted(Link link) throws SQLException {
        String id = seen.lastTransaction();
        return id == null
                || (id.isEmpty()
                        ? failure.sqlState().startsWith("57")
                        : "committed".equals(link.text("SELECT pg_catalog.txid_status(?::text::bigint)", id)));
    }

    /** Takes back the start of a call that has kept nothing, and signs. */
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
