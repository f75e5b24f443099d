package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes what calls give, in order. Each call ends with {@link #done} or {@link #failed}. */
public interface Results {

    /** For one that needs only some of the results. */
    class Ignoring implements Results {
        @Override
        public void set(List<Field> columns) {}

        @Override
        public void row(@Nullable Object[] values) {}

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {}

        @Override
        public void failed(Failure failure) {}

        @Override
        public void notice(int call, String text) {}
    }

    /** A result set begins. A cursor that is null has no columns. */
    void set(List<Field> columns);

    void row(@Nullable Object[] values);

    /** @param outValues in the order of {@link Routine#outValues} */
    void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount);

    /** The call failed; the rows that it gave do not count. */
    void failed(Failure failure);

    /** As {@link #failed}, where no statement of the row is to blame: its commit was refused, or the loop broke off. */
    default void failedAsWhole(Failure failure) {
        failed(failure);
    }

    /** @param call its index among the calls sent, or -1 if that is not known */
    void notice(int call, String text);

    /** Something about the way of calling that the user may want to know. */
    default void note(String text) {}
}
