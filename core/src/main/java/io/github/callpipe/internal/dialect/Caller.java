package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.shared.Text;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls one routine. Arguments come already converted, in the order of {@link Invocation#sent}. */
public interface Caller {
    /** One call in one round trip. If it fails, its work is left for the run loop to undo. */
    void call(@Nullable Object[] arguments, Results results) throws SQLException;

    Batching batching();

    /** What the user should know about how the routine is called. */
    default List<Text> notes() {
        return List.of();
    }

    /**
     * Many calls in one round trip, one after another. It may stop after any call but must make the first, and it
     * stops after a failure that is not {@link Transactions.Fault#OF_ROW}. A failure that it reports has been undone;
     * one that it throws leaves the whole batch to be undone.
     */
    default void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, Results results) throws SQLException {
        throw new UnsupportedOperationException("this caller does not batch");
    }
}
