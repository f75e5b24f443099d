package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/** A component, such as a sink or a journal, whose state must stay consistent with the database's commits. */
public interface CommitParticipant {
    /** Signals that a new connection found fewer commits on record than the server had acknowledged to the run. */
    final class LostCommitsException extends IOException {
        private static final long serialVersionUID = 1L;

        /**
         * Creates the exception.
         *
         * @param otherCause an empty string, or the text of an alternative cause that ends in "or"
         */
        public LostCommitsException(String otherCause) {
            super(
                    otherCause
                            + "the server that answers now may lack commits that were acknowledged, as a standby that lagged or a restored copy would");
        }
    }

    /**
     * Is called before any participant prepares, to start work that can run concurrently with the others. That work
     * must have ended when {@link #prepare} or {@link #afterRollback} returns.
     */
    default void beforePrepare(UnitOfWork unit) {}

    /**
     * Is called just before the unit commits, and an exception prevents the commit. If {@link UnitOfWork#isCommitted}
     * is true, the server has already committed the rows.
     */
    default void prepare(UnitOfWork unit) throws IOException, SQLException, RunAbortedException {}

    /**
     * Is called after the commit.
     *
     * @throws RunAbortedException if the prepared rows could not be written
     */
    default void afterCommit() throws RunAbortedException {}

    default void afterRollback() throws IOException {}

    /**
     * Is called before the rows from {@code first} to {@code last} are sent.
     *
     * @param mayCommit whether their work may be committed before {@link #prepare} is called
     */
    default void beforeSend(long first, long last, boolean mayCommit) throws IOException {}

    /**
     * Is called when the server is about to commit these rows itself. The participant adds to the server's loop
     * whatever must commit with each row.
     */
    default void addServerSideRecording(List<WorkRow> batch, RowCommits commits) {}

    /**
     * Records that a call which may commit work by itself is about to start. The record has its own transaction, before
     * the row's.
     */
    default void recordCallStart(WorkRow row) throws IOException, SQLException {}

    /** Removes the record of a call's start, because the call failed and left no work behind. */
    default void retractCallStart(WorkRow row) throws SQLException {}

    /** Returns whether the participant needs a periodic empty commit while the run waits for input. */
    default boolean needsKeepAliveCommit() {
        return false;
    }

    /** Returns whether {@link #recoverAfterReconnect} can determine the outcome of a commit. */
    default boolean hasCommitRecord() {
        return false;
    }

    /**
     * Is called after a lost connection has been replaced.
     *
     * @return whether the participant's record shows that the last prepared unit is committed
     * @throws IOException if another run has taken over in the meantime
     */
    default boolean recoverAfterReconnect() throws IOException, SQLException {
        return false;
    }

    /** Waits for the writes that {@link #afterCommit} handed to another thread. */
    default void awaitPendingWrites() throws RunAbortedException {}
}
