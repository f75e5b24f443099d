package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JavaValues;
import io.github.callpipe.io.InputRow;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An input row.
 *
 * @param number the first data row is 1
 * @param fault why the row fails without being run, if it does
 * @param raw the text of a row that could not be parsed
 * @param ready what {@link RowProgram#ready} made of it, if that was asked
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

    /** A source's row under its number. Its values are brought to the classes that rows hold. */
    public static Input of(long number, InputRow row) {
        @Nullable Object[] values = row.values();
        try {
            if (row.fault() != null) {
                throw BadValue.of(row.fault());
            }
            return new Input(number, JavaValues.ofRow(values));
        } catch (BadValue e) {
            return new Input(
                    number,
                    new Object[values.length],
                    Failure.of(e),
                    requireNonNullElseGet(row.raw(), () -> Arrays.toString(values)));
        }
    }

    public Input failing(Failure failure) {
        return new Input(number, values, failure, raw);
    }
}
