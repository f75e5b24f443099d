package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Parameter;
import org.jspecify.annotations.Nullable;

/**
 * Where a parameter's argument comes from.
 *
 * @param field the input field's index, or -1 for the constant
 */
public record Binding(
        Parameter parameter, int field, @Nullable Object constant) {
    public boolean isConstant() {
        return field < 0;
    }
}
