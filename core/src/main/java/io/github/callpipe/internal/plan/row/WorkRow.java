package io.github.callpipe.internal.plan.row;

import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.spool.BinaryRowCodec;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JavaValues;
import io.github.callpipe.io.InputRow;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One unit of input for the steps: an input row, or a group of input rows that the steps see as one row.
 *
 * @param number the row number, where the first data row is 1; a group has the number of its first row
 * @param values the row's values; a group has the values of its first row
 * @param fault why the row fails without being run, or null
 * @param raw the text of a row that could not be parsed
 * @param prepared what the program prepared from the row in advance, or null if the row has not been prepared
 * @param group the input rows in the group, or null if the job does not group rows
 */
public record WorkRow(
        long number,
        @Nullable Object[] values,
        @Nullable Failure fault,
        @Nullable String raw,
        @Nullable Object prepared,
        @Nullable List<WorkRow> group) {
    /** An object that is prepared from a row and may use far more memory than the row. */
    public interface MemoryWeighted {
        long weight();
    }

    public WorkRow(long number, @Nullable Object[] values, @Nullable Failure fault, @Nullable String raw) {
        this(number, values, fault, raw, null, null);
    }

    public WorkRow(long number, @Nullable Object[] values) {
        this(number, values, null, null);
    }

    /** Numbers a source's row, and converts its values to the Java classes that rows hold. */
    public static WorkRow of(long number, InputRow row) {
        @Nullable Object[] values = row.values();
        try {
            if (row.fault() != null) {
                throw BadValueException.of(row.fault())
                        .withRemedies(row.remedies().toArray(Remedy[]::new));
            }
            return new WorkRow(number, JavaValues.normalizeRow(values));
        } catch (BadValueException e) {
            return new WorkRow(
                    number,
                    new Object[values.length],
                    Failure.of(e),
                    requireNonNullElseGet(row.raw(), () -> Arrays.toString(values)));
        }
    }

    public static WorkRow ofGroup(List<WorkRow> lines, @Nullable Failure fault) {
        WorkRow first = lines.get(0);
        return new WorkRow(first.number, first.values, fault, first.raw, null, lines);
    }

    /** Returns a function that finds a row by its number. The rows must be in ascending order of number. */
    public static LongFunction<WorkRow> indexByNumber(List<WorkRow> rows) {
        long[] numbers = rows.stream().mapToLong(WorkRow::number).toArray();
        return number -> rows.get(Arrays.binarySearch(numbers, number));
    }

    public WorkRow withPrepared(Object made) {
        return new WorkRow(number, values, fault, raw, made, group);
    }

    public WorkRow withFault(Failure failure) {
        return new WorkRow(number, values, failure, raw, null, group);
    }

    /** Returns the row as a later step receives it. */
    public WorkRow withValues(@Nullable Object[] output) {
        return new WorkRow(number, output, null, null, null, group);
    }

    /** Returns the rows of the group, or only this row if it is not a group. */
    public List<WorkRow> memberRows() {
        return group == null ? List.of(this) : group;
    }

    public int size() {
        return group == null ? 1 : group.size();
    }

    public long lastRowNumber() {
        return group == null ? number : group.get(group.size() - 1).number;
    }

    /** Returns roughly how much memory the row uses. */
    public long weight() {
        long own = group == null
                ? BinaryRowCodec.estimateMemory(values)
                : group.stream().mapToLong(WorkRow::weight).sum();
        Object made = prepared instanceof WorkRow reshaped ? reshaped.prepared : prepared;
        return own + (made instanceof MemoryWeighted memoryWeighted ? memoryWeighted.weight() : 0);
    }
}
