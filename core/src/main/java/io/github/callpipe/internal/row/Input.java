package io.github.callpipe.internal.row;

import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JavaValues;
import io.github.callpipe.internal.shared.Packing;
import io.github.callpipe.io.InputRow;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * An input row, or a group of them that is one row to the steps.
 *
 * @param number the first data row is 1; a group has that of its first row
 * @param values a group has those of its first row
 * @param fault why the row fails without being run, if it does
 * @param raw the text of a row that could not be parsed
 * @param ready what its program made of it ahead of time, if that was asked
 * @param group the rows of the input that it stands for; null if the job forms no groups
 */
public record Input(
        long number,
        @Nullable Object[] values,
        @Nullable Failure fault,
        @Nullable String raw,
        @Nullable Object ready,
        @Nullable List<Input> group) {
    /** Something made of a row that may be far larger than the row. */
    public interface Heavy {
        long weight();
    }

    public Input(long number, @Nullable Object[] values, @Nullable Failure fault, @Nullable String raw) {
        this(number, values, fault, raw, null, null);
    }

    public Input(long number, @Nullable Object[] values) {
        this(number, values, null, null);
    }

    /** A source's row under its number. Its values are brought to the classes that rows hold. */
    public static Input of(long number, InputRow row) {
        @Nullable Object[] values = row.values();
        try {
            if (row.fault() != null) {
                throw BadValue.of(row.fault()).with(row.remedies().toArray(Remedy[]::new));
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

    public static Input ofGroup(List<Input> lines, @Nullable Failure fault) {
        Input first = lines.get(0);
        return new Input(first.number, first.values, fault, first.raw, null, lines);
    }

    /** Finds each of these rows, whose numbers ascend, by its number. */
    public static LongFunction<Input> byNumber(List<Input> rows) {
        long[] numbers = rows.stream().mapToLong(Input::number).toArray();
        return number -> rows.get(Arrays.binarySearch(numbers, number));
    }

    public Input readied(Object made) {
        return new Input(number, values, fault, raw, made, group);
    }

    public Input failing(Failure failure) {
        return new Input(number, values, failure, raw, null, group);
    }

    /** The row as a later step gets it. */
    public Input with(@Nullable Object[] output) {
        return new Input(number, output, null, null, null, group);
    }

    /** The rows of its group; or else itself. */
    public List<Input> lines() {
        return group == null ? List.of(this) : group;
    }

    public int size() {
        return group == null ? 1 : group.size();
    }

    /** The number of the last row that it stands for. */
    public long last() {
        return group == null ? number : group.get(group.size() - 1).number;
    }

    /** Roughly how much memory it takes. */
    public long weight() {
        long own = group == null
                ? Packing.weigh(values)
                : group.stream().mapToLong(Input::weight).sum();
        Object made = ready instanceof Input reshaped ? reshaped.ready : ready;
        return own + (made instanceof Heavy heavy ? heavy.weight() : 0);
    }
}
