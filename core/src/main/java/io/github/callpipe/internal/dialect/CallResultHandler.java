package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Receives the results of calls, in order. Each call ends with {@link #done} or {@link #failed}. */
public interface CallResultHandler {

    /** A base class that ignores everything, for handlers that need only some of the results. */
    class NoOpResultHandler implements CallResultHandler {
        @Override
        public void beginResultSet(List<Field> columns) {}

        @Override
        public void row(@Nullable Object[] values) {}

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {}

        @Override
        public void failed(Failure failure) {}

        @Override
        public void notice(int call, String text) {}
    }

    /** Starts a result set. A null cursor is reported as a result set without columns. */
    void beginResultSet(List<Field> columns);

    void row(@Nullable Object[] values);

    /** @param outValues the OUT values, in the order of {@link Routine#outValues} */
    void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount);

    /** Reports that the call failed. Any rows that it has already returned must be discarded. */
    void failed(Failure failure);

    /**
     * Reports a failure like {@link #failed}, but one that none of the row's statements caused: the row's commit
     * failed, or the loop was interrupted.
     */
    default void failedOutsideStatement(Failure failure) {
        failed(failure);
    }

    /**
     * Reports a message from the server.
     *
     * @param call the index of the call among the calls sent, or -1 if it is unknown
     */
    void notice(int call, String text);

    /** Reports a note for the user about how the calls are made. */
    default void note(String text) {}
}
