package io.github.callpipe.internal.plan.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of a step that do not depend on an earlier step's result.
 *
 * @param valuesForRow computes the arguments from a row of the job's input, or throws {@link BadValueException}
 */
public record KnownArguments(List<Field> parameters, Function<WorkRow, List<@Nullable Object>> valuesForRow) {
    static final KnownArguments NONE = new KnownArguments(List.of(), row -> List.of());

    /** Returns the arguments of a step that may be skipped, for which a bad value need not fail the row. */
    public KnownArguments withNullsForBadValues() {
        return new KnownArguments(parameters, row -> {
            try {
                return valuesForRow.apply(row);
            } catch (BadValueException e) {
                return Collections.nCopies(parameters.size(), null);
            }
        });
    }
}
