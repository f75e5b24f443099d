package io.github.callpipe.internal.run;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Unconfirmed;
import org.jspecify.annotations.Nullable;

/**
 * What came of sending a batch.
 *
 * @param handled how many of its rows are now in the unit, as done or as rejected
 * @param failure what ended it, if anything did
 * @param ofNextRow whether that is the failure of the row after the handled ones; otherwise no row is known to be at
 *     fault, and the whole batch was undone
 * @param doubt why it was undone although nothing failed
 */
record Attempt(
        int handled,
        @Nullable Failure failure,
        boolean ofNextRow,
        Fence.Ending ending,
        @Nullable Doubt doubt) {
    /** @param index of the row that the reason is about */
    record Doubt(Unconfirmed.Reason reason, int index) {}
}
