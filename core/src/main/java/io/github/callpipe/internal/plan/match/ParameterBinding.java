package io.github.callpipe.internal.plan.match;

import io.github.callpipe.catalog.Parameter;

/** A parameter, and where its argument comes from. */
public record ParameterBinding(Parameter parameter, ArgumentExpression argument) {
    /**
     * Returns the index of the input field that is passed as the argument, or -1 if the argument is not a single field.
     */
    public int fieldIndex() {
        return argument instanceof ArgumentExpression.FieldArgument one ? one.field() : -1;
    }
}
