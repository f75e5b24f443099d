package io.github.callpipe.internal.plan.result;

import io.github.callpipe.catalog.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields of a step's output. Some of them may become known only with the first result. */
public interface OutputFields {
    List<Field> fields();

    /** Returns whether the fields are final, so that no field can be added. */
    default boolean isSettled() {
        return true;
    }

    /** Returns the output row, widened if fields have been learned since the row was built. */
    default @Nullable Object[] padToCurrentFields(@Nullable Object[] row) {
        return row;
    }

    /**
     * Returns the row in a form that a later run can {@link #padToCurrentFields}, even if that run numbers its input differently.
     */
    default @Nullable Object[] selfContained(@Nullable Object[] row) {
        return row;
    }

    /** Returns the output row without the columns that became known only from a result. */
    default @Nullable Object[] withoutLearnedColumns(@Nullable Object[] row) {
        return row;
    }

    /**
     * Stops failing a row whose result has a column that is not among the fields. Such a row instead gets one extra
     * value after its fields: a map of all those columns.
     */
    default void acceptLateColumns() {}

    /** Finalizes the current fields, because output has started with them. */
    default void settle() {}

    /** Finalizes the fields to match the names with which an earlier run started the output. */
    default void settle(List<String> names) {}
}
