package io.github.callpipe.internal.step;

import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.value.Field;
import java.util.ArrayList;
import java.util.List;

/**
 * What a routine takes and gives.
 *
 * @param resultSets the columns of each, as far as they are known
 * @param complete false if only a call can tell of further result sets, or of their columns
 */
public record Description(Routine routine, Signs signs, List<List<Field>> resultSets, boolean complete) {
    public static Description of(Routine routine, Signs signs) {
        boolean open = routine.givesOpenRows(signs);
        return new Description(
                routine, signs, routine.returnsSet() && !open ? List.of(routine.columns()) : List.of(), !open);
    }

    public Description withResultSets(List<List<Field>> found) {
        return new Description(routine, signs, found, true);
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

    /** What a probe does, for the user to agree to. */
    public String probeWarning() {
        String keeps = signs.first(Sign.COMMITS, Sign.WRITES_FOR_GOOD);
        return "calls " + routine.qualifiedName()
                + " with nulls and rolls back. A routine that commits by itself can still change data"
                + (keeps == null ? "." : ", and " + keeps + ".");
    }
}
