package io.github.callpipe.internal.plan.row;

import io.github.callpipe.internal.dialect.Failure;
import org.jspecify.annotations.Nullable;

/** Receives the outcome of each row of a batch, in order. */
public interface RowOutcomeListener {
    /** This listener ignores everything, and is used for a row that is already known to fail. */
    RowOutcomeListener DISCARDED = new RowOutcomeListener() {
        @Override
        public void output(@Nullable Object[] row) {}

        @Override
        public void done(boolean gaveResult, long updateCount) {}

        @Override
        public void failed(Failure failure) {}

        @Override
        public void notice(long row, String text) {}
    };

    /** Receives an output row of the current input row. */
    void output(@Nullable Object[] row);

    /**
     * Reports that the current row succeeded.
     *
     * @param gaveResult whether the call returned any value or result row
     */
    void done(boolean gaveResult, long updateCount);

    /** Reports that a condition has kept the current row from a step. */
    default void skippedStep() {}

    /** Receives the row counts of the current row's script. */
    default void counted(ScriptCounts counts) {}

    /** Reports that the current row failed, and that its work has been rolled back. */
    void failed(Failure failure);

    /**
     * Receives a notice.
     *
     * @param row the input row's number, or 0 if it is unknown
     */
    void notice(long row, String text);

    /** Receives a note about how the rows are being run, which the user may want to know. */
    default void note(String text) {}
}
