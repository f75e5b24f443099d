package io.github.callpipe.catalog;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a routine takes and gives.
 *
 * @param resultSets the columns of each, as far as they are known
 * @param complete false if only a call can tell of further result sets, or of their columns
 * @param lastingWork where its source shows that it ends transactions, or does work that a rollback would not undo, such as "shop.save has COMMIT"; or null
 * @param onlyReads whether it is known to change nothing
 */
public record Description(
        Routine routine,
        List<List<Field>> resultSets,
        boolean complete,
        @Nullable String lastingWork,
        boolean onlyReads) {
    /** What the signature alone tells. */
    public static Description of(Routine routine) {
        boolean open = routine.givesCursors() || routine.returnsOpenRows();
        return new Description(
                routine, routine.returnsSet() && !open ? List.of(routine.columns()) : List.of(), !open, null, false);
    }

    /** The fields that a call adds to its input row, without any option. */
    public List<Field> resultFields() {
        List<Field> fields = new ArrayList<>(resultSets.isEmpty() ? List.of() : resultSets.get(0));
        if (routine.returnsValue()) {
            fields.addAll(routine.columns());
        }
        routine.outValues().forEach(out -> fields.add(out.field()));
        return fields;
    }
}
