package io.github.callpipe.internal.result;

import io.github.callpipe.catalog.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields of a step's output, some of which only the first result may reveal. */
public interface OutputFields {
    List<Field> fields();

    /** Whether no field can be added any more. */
    default boolean isSettled() {
        return true;
    }

    /** An output row, widened if fields were learned since it was made. */
    default @Nullable Object[] complete(@Nullable Object[] row) {
        return row;
    }

    /** The row in a form that a later run can {@link #complete}, though it numbers its input otherwise. */
    default @Nullable Object[] selfContained(@Nullable Object[] row) {
        return row;
    }

    /** An output row without the columns that only a result could tell. */
    default @Nullable Object[] foreseen(@Nullable Object[] row) {
        return row;
    }

    /**
     * From now on, a result column that is not among the fields does not fail its row. The row gets one more value instead,
     * past those of its fields: a map of all such columns.
     */
    default void takeLateColumns() {}

    /** Output has begun with the fields as they are now. */
    default void settle() {}

    /** Output began in an earlier run, with these fields. */
    default void settle(List<String> names) {}
}
