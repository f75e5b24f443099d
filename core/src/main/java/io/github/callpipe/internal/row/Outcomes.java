package io.github.callpipe.internal.row;

import io.github.callpipe.internal.dialect.Failure;
import org.jspecify.annotations.Nullable;

/** Takes the outcome of each row of a batch, in order. */
public interface Outcomes {
    /** For a row that is known to fail. */
    Outcomes DISCARDED = new Outcomes() {
        @Override
        public void output(@Nullable Object[] row) {}

        @Override
        public void done(boolean gaveResult, long updateCount) {}

        @Override
        public void failed(Failure failure) {}

        @Override
        public void notice(long row, String text) {}
    };

    /** An output row of the current input row. */
    void output(@Nullable Object[] row);

    /** @param gaveResult whether the call gave any value or result row */
    void done(boolean gaveResult, long updateCount);

    /** What the script of the current row did. */
    default void counted(ScriptCounts counts) {}

    /** The current row failed, and its work has been undone. */
    void failed(Failure failure);

    /** @param row the input row's number, or 0 if that is not known */
    void notice(long row, String text);

    /** Something about the way of running that the user may want to know. */
    default void note(String text) {}
}
