package io.github.callpipe.catalog;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A routine's inputs and outputs.
 *
 * @param resultSets the columns of each result set, as far as they are known
 * @param complete false if further result sets, or their columns, can be found only by calling the routine
 * @param lastingWork evidence in the routine's source that it ends transactions or does work that cannot be rolled
 *     back, such as "shop.save has COMMIT"; null if there is none
 * @param onlyReads whether the routine is known to change nothing
 */
public record Description(
        Routine routine,
        List<List<Field>> resultSets,
        boolean complete,
        @Nullable String lastingWork,
        boolean onlyReads) {
    /** Describes a routine from its signature alone. */
    public static Description of(Routine routine) {
        boolean open = routine.givesCursors() || routine.returnsOpenRows();
        return new Description(
                routine, routine.returnsSet() && !open ? List.of(routine.columns()) : List.of(), !open, null, false);
    }

    /** Returns the fields that a call with default settings adds to its input row. */
    public List<Field> resultFields() {
        List<Field> fields = new ArrayList<>(resultSets.isEmpty() ? List.of() : resultSets.get(0));
        if (routine.returnsValue()) {
            fields.addAll(routine.columns());
        }
        routine.outValues().forEach(out -> fields.add(out.field()));
        return fields;
    }
}
