package io.github.callpipe.internal.plan.result;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.spool.Spool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the results of one call, and builds its output rows once the call is known to have succeeded. */
public final class OutputRowAssembler implements AutoCloseable {
    private static final Object[] NO_COLUMNS = {};

    private final ResultMapping plan;
    private final NoteListener noteListener;
    private final Spool rows = new Spool();
    private final List<List<Map<String, @Nullable Object>>> nested = new ArrayList<>();
    private ResultColumns.@Nullable ColumnPicker columnPicker;
    private int setsSeen;
    private boolean gaveRows;

    /** If this is true, each spooled row is a pair: the list of its values, and its late columns. */
    private boolean hasLateColumns;

    private boolean notedExtraSets;

    public OutputRowAssembler(ResultMapping plan, NoteListener noteListener) {
        this.plan = plan;
        this.noteListener = noteListener;
    }

    private boolean nestsResultSets() {
        return !plan.spec.nest().isEmpty();
    }

    public void beginResultSet(List<Field> columns) {
        int kept = setsSeen++ - (plan.spec.resultSetNumber() - 1);
        columnPicker = kept >= 0 && kept < plan.keptResultSets.size()
                ? plan.keptResultSets.get(kept).pickerFor(columns)
                : null;
        if (columnPicker != null && nestsResultSets()) {
            nested.add(new ArrayList<>());
        } else if (columnPicker == null && !notedExtraSets) {
            notedExtraSets = true;
            noteListener.add(MessageText.of(
                    "The routine returns more result sets than are kept; the others are read and dropped.",
                    Setting.RESULT_SET.set("pick one"),
                    Setting.NEST.set("keep several")));
        }
    }

    public void addRow(@Nullable Object[] values) {
        gaveRows = true;
        if (columnPicker == null) {
            return;
        }
        @Nullable Object[] picked = columnPicker.pick(values);
        if (!nestsResultSets()) {
            rows.add(
                    columnPicker.lateColumns().isEmpty()
                            ? picked
                            : new Object[] {Arrays.asList(picked), columnPicker.pickLate(values)});
            hasLateColumns = !columnPicker.lateColumns().isEmpty();
            return;
        }
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (int i = 0; i < picked.length; i++) {
            object.put(columnPicker.fields().get(i).name(), picked[i]);
        }
        object.putAll(columnPicker.pickLate(values));
        nested.get(nested.size() - 1).add(object);
    }

    /** Emits the call's output rows, and returns whether the call returned any value or row. */
    public boolean finishCall(
            @Nullable Object[] input,
            @Nullable Object returned,
            @Nullable Object[] outValues,
            Consumer<@Nullable Object[]> out) {
        boolean noElements =
                plan.form == ResultForm.ELEMENTS && returned instanceof List<?> elements && elements.isEmpty();
        boolean gave = gaveRows || (returned != null && !noElements);
        for (Object value : outValues) {
            gave |= value != null;
        }
        if (plan.form != ResultForm.FIELDS) {
            asResultSet(returned, outValues);
        }
        @Nullable Object[] values = plan.singleValues(returned, outValues);
        if (nestsResultSets()) {
            while (nested.size() < plan.keptResultSets.size()) {
                nested.add(List.of());
            }
            out.accept(plan.layout.buildRow(input, nested.toArray(), values));
        } else {
            emit(input, values, out);
        }
        close();
        return gave;
    }

    private void asResultSet(@Nullable Object returned, @Nullable Object[] outValues) {
        beginResultSet(plan.declaredColumns);
        if (plan.form == ResultForm.OUT_ROW) {
            addRow(outValues);
        } else if (plan.form == ResultForm.SCALAR_ROW) {
            addRow(new Object[] {returned});
        } else if (returned instanceof Map<?, ?> attributes) {
            addRow(attributes.values().toArray());
        } else if (returned instanceof List<?> elements) {
            elements.forEach(element -> addRow(new Object[] {element}));
        } else if (plan.form == ResultForm.ATTRIBUTES) {
            addRow(new Object[plan.declaredColumns.size()]);
        }
    }

    private void emit(@Nullable Object[] input, @Nullable Object[] values, Consumer<@Nullable Object[]> out) {
        boolean valuesLast = plan.spec.outValuesLast() && values.length > 0;
        for (@Nullable Object[] row : rows) {
            @Nullable
            Object[] made = plan.layout.buildRow(
                    input,
                    hasLateColumns ? ((List<?>) requireNonNull(row[0])).toArray() : row,
                    valuesLast ? null : values);
            out.accept(
                    hasLateColumns
                            ? Stream.concat(Arrays.stream(made), Stream.of(row[1]))
                                    .toArray()
                            : made);
        }
        boolean gaveNoSet = setsSeen < plan.spec.resultSetNumber()
                && !plan.keptResultSets.get(0).isListedByUser();
        if (rows.size() == 0 ? values.length > 0 || plan.spec.keepEmpty() || gaveNoSet : valuesLast) {
            out.accept(plan.layout.buildRow(input, NO_COLUMNS, values));
        }
    }

    /** Discards the results of the current call. */
    @Override
    public void close() {
        rows.close();
        nested.clear();
        columnPicker = null;
        setsSeen = 0;
        hasLateColumns = false;
        gaveRows = false;
    }
}
