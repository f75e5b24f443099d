package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import java.util.List;

/**
 * A routine and the way it is called, which is the same for every row.
 *
 * @param sent the parameters that get an argument, in order; the other inputs take their default
 * @param columns the result columns, where the catalog has none and the user gave them all with types
 */
public record Invocation(Routine routine, List<Parameter> sent, Hints hints, List<Field> columns) {
    /** Whether the call sends the parameter a value, or takes one from it. Any other takes its default. */
    public boolean uses(Parameter parameter) {
        return parameter.direction().gives() || sent.contains(parameter);
    }
}
