package io.github.callpipe.internal.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of a step that do not depend on an earlier step's result.
 *
 * @param of computes the arguments from a row of the job's input, or throws {@link BadValue}
 */
public record KnownArguments(List<Field> parameters, Function<Input, List<@Nullable Object>> of) {
    static final KnownArguments NONE = new KnownArguments(List.of(), row -> List.of());
}
