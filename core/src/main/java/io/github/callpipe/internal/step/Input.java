package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.value.BadValue;
import org.jspecify.annotations.Nullable;

/**
 * An input row.
 *
 * @param number the first data row is 1
 * @param fault why the row fails without being run, if it does
 * @param raw the text of a row that could not be parsed
 * @param ready what {@link Step#ready} made of it, if that was asked
 */
public record Input(
        long number,
        @Nullable Object[] values,
        @Nullable Failure fault,
        @Nullable String raw,
        @Nullable Object ready) {
    public Input(long number, @Nullable Object[] values, @Nullable Failure fault, @Nullable String raw) {
        this(number, values, fault, raw, null);
    }

    Input readied(Object made) {
        return new Input(number, values, fault, raw, made);
    }

    public Input(long number, @Nullable Object[] values) {
        this(number, values, null, null);
    }

    public static Input unparsed(long number, int width, String reason, String raw) {
        return new Input(number, new Object[width], Failure.of(BadValue.of(reason)), raw);
    }

    public Input failing(Failure failure) {
        return new Input(number, values, failure, raw);
    }
}
