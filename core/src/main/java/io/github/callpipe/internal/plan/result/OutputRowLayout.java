package io.github.callpipe.internal.plan.result;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Arranges an output row: first the input, then the values from result sets, then the call's return value and OUT
 * values.
 */
public final class OutputRowLayout implements OutputFields {
    private final List<Field> leadingFields;
    private final List<Field> trailingFields = new ArrayList<>();
    private final List<String> nestFieldNames;
    private final List<ResultColumns> sets;
    private final ResultColumns resultColumns;

    /**
     * This holds the index of each return or OUT value, as if the trailing fields came directly after the leading
     * fields.
     */
    private final int[] valueIndexes;

    private final boolean startedUnsettled;

    /**
     * Creates the layout.
     *
     * @param replaced for each return or OUT value, the index of the input field that it replaces, or -1
     */
    OutputRowLayout(
            List<Field> input,
            List<String> nestFieldNames,
            List<ResultColumns> sets,
            List<Field> values,
            int[] replaced) {
        this.leadingFields = new ArrayList<>(input);
        this.nestFieldNames = nestFieldNames;
        this.sets = sets;
        this.resultColumns = sets.get(0);
        this.valueIndexes = replaced.clone();
        this.startedUnsettled = nestFieldNames.isEmpty() && !resultColumns.isSettled();
        for (int i = 0; i < valueIndexes.length; i++) {
            if (valueIndexes[i] >= 0) {
                leadingFields.set(
                        valueIndexes[i],
                        values.get(i).renamed(input.get(valueIndexes[i]).name()));
            } else {
                valueIndexes[i] = input.size() + trailingFields.size();
                trailingFields.add(values.get(i));
            }
        }
    }

    int resultSetWidth() {
        return nestFieldNames.isEmpty() ? resultColumns.width() : nestFieldNames.size();
    }

    /**
     * Builds one output row.
     *
     * @param values the return and OUT values, or null to leave them out
     */
    @Nullable
    Object[] buildRow(@Nullable Object[] input, @Nullable Object[] middle, @Nullable Object @Nullable [] values) {
        int width = resultSetWidth();
        @Nullable Object[] row = Arrays.copyOf(input, leadingFields.size() + width + trailingFields.size());
        System.arraycopy(middle, 0, row, leadingFields.size(), middle.length);
        for (int i = 0; values != null && i < valueIndexes.length; i++) {
            row[valueIndexes[i] < leadingFields.size() ? valueIndexes[i] : valueIndexes[i] + width] = values[i];
        }
        return row;
    }

    @Override
    public List<Field> fields() {
        Type objects = Type.array("array", Type.composite("record", resultColumns.fields()));
        List<Field> middle = nestFieldNames.isEmpty()
                ? resultColumns.fields()
                : nestFieldNames.stream().map(name -> new Field(name, objects)).toList();
        Set<String> taken = new HashSet<>(Field.names(leadingFields));
        List<Field> fields = new ArrayList<>(leadingFields);
        Stream.concat(middle.stream(), trailingFields.stream())
                .forEachOrdered(field -> fields.add(field.renamed(Field.claim(field.name(), taken))));
        return fields;
    }

    @Override
    public boolean isSettled() {
        return !nestFieldNames.isEmpty() || resultColumns.isSettled();
    }

    @Override
    public @Nullable Object[] padToCurrentFields(@Nullable Object[] row) {
        int width = leadingFields.size() + resultSetWidth() + trailingFields.size();
        if (row.length >= width) {
            return row;
        }
        @Nullable Object[] widened = new Object[width];
        System.arraycopy(row, 0, widened, 0, leadingFields.size());
        System.arraycopy(row, leadingFields.size(), widened, width - trailingFields.size(), trailingFields.size());
        return widened;
    }

    @Override
    public @Nullable Object[] withoutLearnedColumns(@Nullable Object[] row) {
        if (!startedUnsettled) {
            return row;
        }
        @Nullable Object[] full = padToCurrentFields(row);
        @Nullable Object[] known = Arrays.copyOf(full, leadingFields.size() + trailingFields.size());
        System.arraycopy(
                full, leadingFields.size() + resultSetWidth(), known, leadingFields.size(), trailingFields.size());
        return known;
    }

    @Override
    public void acceptLateColumns() {
        sets.forEach(ResultColumns::acceptLateColumns);
    }

    @Override
    public void settle() {
        if (!isSettled()) {
            resultColumns.settle(List.of());
        }
    }

    @Override
    public void settle(List<String> names) {
        if (isSettled() || names.size() < leadingFields.size() + trailingFields.size()) {
            return;
        }
        List<Field> earlier = new ArrayList<>();
        for (int i = leadingFields.size(); i < names.size() - trailingFields.size(); i++) {
            // A duplicate name was given a numeric suffix, which the result's own label does not have.
            String label = names.get(i).replaceFirst("_\\d+$", "");
            boolean numbered = names.subList(0, i).contains(label);
            earlier.add(new Field(numbered ? label : names.get(i), Type.TEXT));
        }
        resultColumns.settle(earlier);
    }
}
