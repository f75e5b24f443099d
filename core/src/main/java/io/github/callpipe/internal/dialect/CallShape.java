package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import java.util.List;

/**
 * A routine and the way it is called, which is the same for every row.
 *
 * @param sentParameters the parameters that receive an argument, in order; the other input parameters use their defaults
 * @param columns the result columns, if the catalog lists none and the user declared them all with types
 */
public record CallShape(Routine routine, List<Parameter> sentParameters, RoutineHints hints, List<Field> columns) {
    /**
     * Returns whether the call passes a value to the parameter or reads a value from it. Any other parameter uses its
     * default.
     */
    public boolean uses(Parameter parameter) {
        return parameter.direction().gives() || sentParameters.contains(parameter);
    }
}
