package io.github.callpipe.internal.result;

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
public final class Layout implements OutputFields {
    private final List<Field> head;
    private final List<Field> tail = new ArrayList<>();
    private final List<String> nests;
    private final List<Columns> sets;
    private final Columns columns;

    /**
     * This holds the index of each return or OUT value, as if the trailing fields came directly after the leading
     * fields.
     */
    private final int[] places;

    private final boolean beganOpen;

    /**
     * Creates the layout.
     *
     * @param replaced for each return or OUT value, the index of the input field that it replaces, or -1
     */
    Layout(List<Field> input, List<String> nests, List<Columns> sets, List<Field> values, int[] replaced) {
        this.head = new ArrayList<>(input);
        this.nests = nests;
        this.sets = sets;
        this.columns = sets.get(0);
        this.places = replaced.clone();
        this.beganOpen = nests.isEmpty() && !columns.isSettled();
        for (int i = 0; i < places.length; i++) {
            if (places[i] >= 0) {
                head.set(places[i], values.get(i).renamed(input.get(places[i]).name()));
            } else {
                places[i] = input.size() + tail.size();
                tail.add(values.get(i));
            }
        }
    }

    int middleWidth() {
        return nests.isEmpty() ? columns.width() : nests.size();
    }

    /**
     * Builds one output row.
     *
     * @param values the return and OUT values, or null to leave them out
     */
    @Nullable
    Object[] row(@Nullable Object[] input, @Nullable Object[] middle, @Nullable Object @Nullable [] values) {
        int width = middleWidth();
        @Nullable Object[] row = Arrays.copyOf(input, head.size() + width + tail.size());
        System.arraycopy(middle, 0, row, head.size(), middle.length);
        for (int i = 0; values != null && i < places.length; i++) {
            row[places[i] < head.size() ? places[i] : places[i] + width] = values[i];
        }
        return row;
    }

    @Override
    public List<Field> fields() {
        Type objects = Type.array("array", Type.composite("record", columns.fields()));
        List<Field> middle = nests.isEmpty()
                ? columns.fields()
                : nests.stream().map(name -> new Field(name, objects)).toList();
        Set<String> taken = new HashSet<>(Field.names(head));
        List<Field> fields = new ArrayList<>(head);
        Stream.concat(middle.stream(), tail.stream())
                .forEachOrdered(field -> fields.add(field.renamed(Field.claim(field.name(), taken))));
        return fields;
    }

    @Override
    public boolean isSettled() {
        return !nests.isEmpty() || columns.isSettled();
    }

    @Override
    public @Nullable Object[] complete(@Nullable Object[] row) {
        int width = head.size() + middleWidth() + tail.size();
        if (row.length >= width) {
            return row;
        }
        @Nullable Object[] widened = new Object[width];
        System.arraycopy(row, 0, widened, 0, head.size());
        System.arraycopy(row, head.size(), widened, width - tail.size(), tail.size());
        return widened;
    }

    @Override
    public @Nullable Object[] foreseen(@Nullable Object[] row) {
        if (!beganOpen) {
            return row;
        }
        @Nullable Object[] full = complete(row);
        @Nullable Object[] known = Arrays.copyOf(full, head.size() + tail.size());
        System.arraycopy(full, head.size() + middleWidth(), known, head.size(), tail.size());
        return known;
    }

    @Override
    public void takeLateColumns() {
        sets.forEach(Columns::takeLate);
    }

    @Override
    public void settle() {
        if (!isSettled()) {
            columns.settle(List.of());
        }
    }

    @Override
    public void settle(List<String> names) {
        if (isSettled() || names.size() < head.size() + tail.size()) {
            return;
        }
        List<Field> earlier = new ArrayList<>();
        for (int i = head.size(); i < names.size() - tail.size(); i++) {
            // A duplicate name was given a numeric suffix, which the result's own label does not have.
            String label = names.get(i).replaceFirst("_\\d+$", "");
            boolean numbered = names.subList(0, i).contains(label);
            earlier.add(new Field(numbered ? label : names.get(i), Type.TEXT));
        }
        columns.settle(earlier);
    }
}
