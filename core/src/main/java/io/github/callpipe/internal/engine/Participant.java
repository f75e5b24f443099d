package io.github.callpipe.internal.engine;

import java.io.IOException;
import java.sql.SQLException;

/** Whatever must agree with a commit. */
public interface Participant {
    /** Comes before any participant prepares, for work that can go on beside theirs. It must have ended when {@link #prepare} or {@link #undone} returns. */
    default void expect(UnitOfWork unit) {}

    /** The unit is about to commit. An exception keeps it from that. */
    void prepare(UnitOfWork unit) throws IOException, SQLException;

    /** @throws EarlyEnd if what was prepared could not be given out */
    void committed() throws EarlyEnd;

    void undone() throws IOException;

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
