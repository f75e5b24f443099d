package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells the server-side loop to commit after each row of one batch, and records the dialect's report of how the batch
 * ended.
 */
public final class RowCommits implements Boundary {
    public enum Kind {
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
     * upwards from {@link #firstEntry}. An entry's content is a row's header, followed either by {@link #REPORT} and
     * the loop's report, or by {@link #STARTED}. A long report is split into pieces, and only the last piece has the
     * header.
     */
    public interface Journal {
        char REPORT = ':';
        char STARTED = '?';

        /**
         * A loop starts no call later than this after its own start, so a run that has locked the loop out need not
         * wait any longer.
         */
        long LEASE_MILLIS = 250;

        /**
         * The entry numbers of one batch differ only in these bits. Calling {@link #sign} with all of these bits set
         * marks the batch as complete.
         */
        long SPAN = (1 << 24) - 1;

        long firstEntry();

        /**
         * Returns the key of the lock that each row's transaction holds in shared mode, so that another run can wait
         * for that transaction.
         */
        long lockKey();

        /** Returns text, without quotes, commas or spaces, by which a later run identifies the row. */
        String head(long row);

        /** Returns a statement that updates one row, or no row if another run has taken over the checkpoint. */
        String sign(String entry);

        String insert(String entry, String content);

        /** Returns a statement that deletes the entry which marks this row as started. */
        String deleteStarted(long row);

        /** Reads back the pieces of the reports that the batch has committed. */
        void readReports(Link link, Consumer<String> reader) throws SQLException;
    }

    /** Supplies the SQL with which the loop records each row's key. */
    public interface Keys {
        /** Returns the row's key, as text without quotes, commas or spaces. */
        String key(long row);

        /** Both arguments are SQL expressions. The time is in milliseconds since 1970. */
        String insert(String key, String time);

        String delete(long row);
    }

    private final Kind kind;
    private final boolean checksResultSets;
    private @Nullable Journal journal;
    private @Nullable Keys keys;
    private boolean begun;
    private boolean leftOpen;
    private boolean brokeOff;
    private boolean settled;

    /** @param checksResultSets whether Callpipe must see a call's result sets before that call may be committed */
    public RowCommits(Kind kind, boolean checksResultSets) {
        this.kind = kind;
        this.checksResultSets = checksResultSets;
    }

    public Kind kind() {
        return kind;
    }

    /**
     * Returns whether a call that returns a result set ends the batch and leaves its transaction open. A journal entry
     * could not hold the result set.
     */
    public boolean holdsResultSets() {
        return checksResultSets || journal != null;
    }

    public void recordIn(Journal target) {
        journal = target;
    }

    public void recordIn(Keys target) {
        keys = target;
    }

    public @Nullable Journal journal() {
        return journal;
    }

    public @Nullable Keys keys() {
        return keys;
    }

    /**
     * The dialect records here whether the loop may have committed any work. Until then, all rows can be sent again
     * after an exception.
     */
    public void setBegun(boolean mayHaveCommitted) {
        begun = mayHaveCommitted;
    }

    public boolean hasBegun() {
        return begun;
    }

    /** Records that the last call succeeded and that its transaction is still open. */
    public void leaveOpen() {
        leftOpen = true;
    }

    public boolean isLeftOpen() {
        return leftOpen;
    }

    /**
     * Records that the connection is lost but no outcome is in doubt: all committed rows have been reported, and the
     * row in progress has failed.
     */
    public void settleAfterLoss() {
        settled = true;
    }

    public boolean isSettledAfterLoss() {
        return settled;
    }

    /** Records that the last failure did not come from a call, but occurred between two calls or in a commit. */
    public void breakOff() {
        brokeOff = true;
    }

    public boolean hasBrokenOff() {
        return brokeOff;
    }
}
