package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Asks the server's loop to commit after each row of one batch, and takes its word on how the batch ended. */
public final class RowCommits implements Boundary {
    public enum Kind {
        /** Rows that wrote nothing are committed. The first that writes ends the batch, and its transaction stays open. */
        UNTIL_WRITE,
        /** Each row is committed. When the batch returns, all of those commits are on disk. */
        EACH_ROW,
        /** As {@link #EACH_ROW}, for a routine that may end transactions itself. A failure ends the batch. */
        BY_ROUTINE
    }

    /**
     * The SQL with which the loop keeps the journal. Arguments are SQL expressions. Entries are numbered upwards from
     * {@link #firstEntry}. An entry's content is a row's head, followed by {@link #REPORT} and the loop's report, or by
     * {@link #STARTED}. A long report comes in pieces, of which only the last has the head.
     */
    public interface Journal {
        char REPORT = ':';
        char STARTED = '?';

        /** A loop starts no call later than this after its own start, so whoever has shut it out need wait no longer. */
        long LEASE_MILLIS = 250;

        /** A batch's entries differ only in these bits. Signing with all of them set says that the batch is complete. */
        long SPAN = (1 << 24) - 1;

        long firstEntry();

        /** Each row's transaction holds this lock in shared mode, so that another run can wait for it. */
        long lockKey();

        /** Text without quotes, commas or spaces that tells the row to a later run. */
        String head(long row);

        /** A statement that changes one row, or none if another run has taken over. */
        String sign(String entry);

        String insert(String entry, String content);

        /** A statement that removes the entry which says that this row has started. */
        String deleteStarted(long row);

        /** Reads back the pieces of the reports that the batch has committed. */
        void readReports(Link link, Consumer<String> reader) throws SQLException;
    }

    /** The SQL with which the loop records each row's key. */
    public interface Keys {
        /** Text without quotes, commas or spaces. */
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

    /** Whether a call that sends a result set ends the batch, with its transaction open. No journal entry could hold that set. */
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

    /** The dialect says whether the loop may have committed work. While it has not, an exception leaves all rows to be sent again. */
    public void setBegun(boolean mayHaveCommitted) {
        begun = mayHaveCommitted;
    }

    public boolean hasBegun() {
        return begun;
    }

    /** The last call has succeeded, and its transaction is still open. */
    public void leaveOpen() {
        leftOpen = true;
    }

    public boolean isLeftOpen() {
        return leftOpen;
    }

    /** The connection is lost, but all rows that were committed have been reported, and the one under way has failed. */
    public void settleAfterLoss() {
        settled = true;
    }

    public boolean isSettledAfterLoss() {
        return settled;
    }

    /** The last failure did not come from a call, but from between two calls or from a commit. */
    public void breakOff() {
        brokeOff = true;
    }

    public boolean hasBrokenOff() {
        return brokeOff;
    }
}
