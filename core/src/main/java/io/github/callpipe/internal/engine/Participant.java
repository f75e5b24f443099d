package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.row.Input;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/** Whatever must agree with a commit. */
public interface Participant {
    /** A new connection has found less on record than the run had been told was committed. */
    final class RecordIsBehind extends IOException {
        private static final long serialVersionUID = 1L;

        /** @param otherCause empty, or words that end in "or" */
        public RecordIsBehind(String otherCause) {
            super(
                    otherCause
                            + "the server that answers now may lack commits that were acknowledged, as a standby that lagged or a restored copy would");
        }
    }

    /** Comes before any participant prepares, for work that can go on beside theirs. It must have ended when {@link #prepare} or {@link #undone} returns. */
    default void expect(UnitOfWork unit) {}

    /** The unit is about to commit, and an exception keeps it from that; unless {@link UnitOfWork#isCommitted}. */
    default void prepare(UnitOfWork unit) throws IOException, SQLException {}

    /** @throws EarlyEnd if what was prepared could not be given out */
    default void committed() throws EarlyEnd {}

    default void undone() throws IOException {}

    /**
     * The rows from the first to the last are about to be sent.
     *
     * @param mayCommit whether their work may be committed before {@link #prepare} comes
     */
    default void aboutToSend(long first, long last, boolean mayCommit) throws IOException {}

    /** The server is about to commit these rows by itself. Whatever must commit with each is added to what its loop does. */
    default void recordInServer(List<Input> batch, RowCommits commits) {}

    /** Records, in a transaction before the row's own, that a call which may keep work by itself is about to start. */
    default void recordStart(Input row) throws IOException, SQLException {}

    /** Takes that back, since the call has failed and kept nothing. */
    default void retractStart(Input row) throws SQLException {}

    /** Whether it wants an empty commit now and then, while the run waits for input. */
    default boolean needsPulse() {
        return false;
    }

    /** Whether {@link #rejoin} can tell what became of a commit. */
    default boolean keepsRecord() {
        return false;
    }

    /**
     * The connection was lost, and has been replaced.
     *
     * @return whether the record shows that what was last prepared is committed
     * @throws IOException if another run has taken over meanwhile
     */
    default boolean rejoin() throws IOException, SQLException {
        return false;
    }

    /** Waits for what {@link #committed} left to another thread. */
    default void catchUp() throws EarlyEnd {}
}
