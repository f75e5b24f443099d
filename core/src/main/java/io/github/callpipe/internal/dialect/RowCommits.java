package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells the server-side loop to commit after each row of one batch, and records the dialect's report of how the batch
 * ended.
 */
public final class RowCommits implements RowBoundary {
    public enum RowCommitMode {
        /**
         * Rows that wrote nothing are committed. The first row that writes ends the batch, and its transaction stays
         * open.
         */
        UNTIL_WRITE,
        /** Each row is committed. When the batch returns, all of those commits are on disk. */
        EACH_ROW,
        /**
         * Each row is committed as with {@link #EACH_ROW}, but the routine may also end transactions itself. A failure
         * ends the batch.
         */
        BY_ROUTINE
    }

    /**
     * Supplies the SQL with which the loop writes the journal. Arguments are SQL expressions. Entries are numbered
     * upwards from {@link #firstEntry}. An entry's content is a row's header, followed either by {@link #REPORT_MARKER} and
     * the loop's report, or by {@link #STARTED_MARKER}. A long report is split into pieces, and only the last piece has the
     * header.
     */
    public interface LoopJournalSql {
        char REPORT_MARKER = ':';
        char STARTED_MARKER = '?';

        /**
         * A loop starts no call later than this after its own start, so a run that has locked the loop out need not
         * wait any longer.
         */
        long LEASE_MILLIS = 250;

        /**
         * The entry numbers of one batch differ only in these bits. Calling {@link #signSql} with all of these bits set
         * marks the batch as complete.
         */
        long BATCH_ENTRY_MASK = (1 << 24) - 1;

        long firstEntry();

        /**
         * Returns the key of the lock that each row's transaction holds in shared mode, so that another run can wait
         * for that transaction.
         */
        long lockKey();

        /** Returns text, without quotes, commas or spaces, by which a later run identifies the row. */
        String rowHeader(long row);

        /** Returns a statement that updates one row, or no row if another run has taken over the checkpoint. */
        String signSql(String entry);

        String insertSql(String entry, String content);

        /** Returns a statement that deletes the entry which marks this row as started. */
        String deleteStartedSql(long row);

        /** Deletes that entry without locking any other, and returns whether it existed. */
        boolean deleteStarted(TrackedConnection link, long row) throws SQLException;

        /** Reads back the pieces of the reports that the batch has committed. */
        void readReports(TrackedConnection link, Consumer<String> reader) throws SQLException;
    }

    /** Supplies the SQL with which the loop records each row's key. */
    public interface LoopKeySql {
        /** Returns the row's key, as text without quotes, commas or spaces. */
        String key(long row);

        /** Both arguments are SQL expressions. The time is in milliseconds since 1970. */
        String insertSql(String key, String time);

        String deleteSql(long row);
    }

    private final RowCommitMode rowCommitMode;
    private final boolean checksResultSets;
    private @Nullable LoopJournalSql loopJournalSql;
    private @Nullable LoopKeySql keys;
    private boolean possiblyCommitted;
    private boolean leftOpen;
    private boolean failedOutsideCall;
    private boolean settled;
    private boolean recordedFailedCall;

    /** @param checksResultSets whether Callpipe must see a call's result sets before that call may be committed */
    public RowCommits(RowCommitMode rowCommitMode, boolean checksResultSets) {
        this.rowCommitMode = rowCommitMode;
        this.checksResultSets = checksResultSets;
    }

    public RowCommitMode kind() {
        return rowCommitMode;
    }

    /**
     * Returns whether a call that returns a result set ends the batch and leaves its transaction open. A journal entry
     * could not hold the result set.
     */
    public boolean stopsAtResultSet() {
        return checksResultSets || loopJournalSql != null;
    }

    public void recordIn(LoopJournalSql target) {
        loopJournalSql = target;
    }

    public void recordIn(LoopKeySql target) {
        keys = target;
    }

    public @Nullable LoopJournalSql journal() {
        return loopJournalSql;
    }

    public @Nullable LoopKeySql keys() {
        return keys;
    }

    /**
     * The dialect records here whether the loop may have committed any work. Until then, all rows can be sent again
     * after an exception.
     */
    public void setMayHaveCommitted(boolean mayHaveCommitted) {
        possiblyCommitted = mayHaveCommitted;
    }

    public boolean mayHaveCommitted() {
        return possiblyCommitted;
    }

    /** Records that the last call succeeded and that its transaction is still open. */
    public void markLeftOpen() {
        leftOpen = true;
    }

    public boolean isLeftOpen() {
        return leftOpen;
    }

    /**
     * Records that the connection is lost but no outcome is in doubt: all committed rows have been reported, and the
     * row in progress has failed.
     */
    public void markSettledAfterConnectionLoss() {
        settled = true;
    }

    public boolean isSettledAfterConnectionLoss() {
        return settled;
    }

    /** Records that the last failure did not come from a call, but occurred between two calls or in a commit. */
    public void markFailedOutsideCall() {
        failedOutsideCall = true;
    }

    public boolean hasFailedOutsideCall() {
        return failedOutsideCall;
    }

    /** Records that the failed call's start and key were committed together with work that the call kept. */
    public void markFailedCallRecorded() {
        recordedFailedCall = true;
    }

    /** Returns whether a failed call that kept work is known to have its start and its key on record. */
    public boolean hasRecordedFailedCall() {
        return recordedFailedCall || rowCommitMode == RowCommitMode.BY_ROUTINE;
    }
}
