package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.shared.Text;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls one routine. Arguments come already converted, in the order of {@link Invocation#sent}. */
public interface Caller {
    /** Makes one call in one round trip. If the call fails, the run loop must roll back its work. */
    void call(@Nullable Object[] arguments, Results results) throws SQLException;

    Batching batching();

    /** Returns notes for the user about how the routine is called. */
    default List<Text> notes() {
        return List.of();
    }

    /**
     * Makes many calls, in order, in one round trip. It must make the first call and may stop after any call, and it
     * stops after a failure that is not {@link Transactions.Fault#OF_ROW}. A failed call that it reports has already
     * been rolled back. If it throws, the whole batch still has to be rolled back.
     */
    default void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, Results results) throws SQLException {
        throw new UnsupportedOperationException("this caller does not batch");
    }
}
