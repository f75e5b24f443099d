package io.github.callpipe.internal.policy;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TransactionGuard;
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
 * @param causedByBatch whether the row that failed might not have failed alone
 */
public record BatchOutcome(
        int handled,
        @Nullable Failure failure,
        boolean ofNextRow,
        TransactionGuard.Ending ending,
        @Nullable Doubt doubt,
        boolean causedByBatch) {
    public BatchOutcome(
            int handled,
            @Nullable Failure failure,
            boolean ofNextRow,
            TransactionGuard.Ending ending,
            @Nullable Doubt doubt) {
        this(handled, failure, ofNextRow, ending, doubt, false);
    }

    /** @param index of the row that the reason is about */
    public record Doubt(Unconfirmed.Reason reason, int index) {}

    private static final Failure SWALLOWED = new Failure(
            "40001", 0, "the server rolled the transaction back, as after a deadlock, and a routine caught that error");

    /** How many rows have an outcome: the handled ones, and one that failed after them. */
    public int reached() {
        return handled + (rowFailed() ? 1 : 0);
    }

    public boolean rowFailed() {
        return failure != null && ofNextRow;
    }

    /** For a batch that did not simply succeed. */
    public Failure trouble() {
        return ending == TransactionGuard.Ending.LOST ? SWALLOWED : requireNonNull(failure);
    }
}
