package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.message.MessageText;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls one routine. Arguments come already converted, in the order of {@link CallShape#sentParameters}. */
public interface RoutineCaller {
    /** Makes one call in one round trip. If the call fails, the run loop must roll back its work. */
    void call(@Nullable Object[] arguments, CallResultHandler callResultHandler) throws SQLException;

    BatchSupport batching();

    /** Returns notes for the user about how the routine is called. */
    default List<MessageText> notes() {
        return List.of();
    }

    /**
     * Makes many calls, in order, in one round trip. It must make the first call and may stop after any call, and it
     * stops after a failure that is not {@link TransactionSupport.FailureCause#CAUSED_BY_ROW}. A failed call that it reports has already
     * been rolled back. If it throws, the whole batch still has to be rolled back.
     */
    default void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        throw new UnsupportedOperationException("this caller does not batch");
    }
}
