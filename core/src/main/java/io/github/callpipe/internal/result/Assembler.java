package io.github.callpipe.internal.result;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the results of one call, and builds its output rows once the call is known to have succeeded. */
public final class Assembler implements AutoCloseable {
    private static final Object[] NO_COLUMNS = {};

    private final OutputPlan plan;
    private final Notes notes;
    private final Spool rows = new Spool();
    private final List<List<Map<String, @Nullable Object>>> nested = new ArrayList<>();
    private Columns.@Nullable Picker picker;
    private int setsSeen;
    private boolean gaveRows;

    /** If this is true, each spooled row is a pair: the list of its values, and its late columns. */
    private boolean hasLate;

    private boolean notedExtraSets;

    public Assembler(OutputPlan plan, Notes notes) {
        this.plan = plan;
        this.notes = notes;
    }

    private boolean nests() {
        return !plan.spec.nest().isEmpty();
    }

    public void set(List<Field> columns) {
        int kept = setsSeen++ - (plan.spec.set() - 1);
        picker = kept >= 0 && kept < plan.sets.size() ? plan.sets.get(kept).picker(columns) : null;
        if (picker != null && nests()) {
            nested.add(new ArrayList<>());
        } else if (picker == null && !notedExtraSets) {
            notedExtraSets = true;
            notes.add(Text.of(
                    "The routine returns more result sets than are kept; the others are read and dropped.",
                    Setting.RESULT_SET.set("pick one"),
                    Setting.NEST.set("keep several")));
        }
    }

    public void row(@Nullable Object[] values) {
        gaveRows = true;
        if (picker == null) {
            return;
        }
        @Nullable Object[] picked = picker.pick(values);
        if (!nests()) {
            rows.add(picker.late().isEmpty() ? picked : new Object[] {Arrays.asList(picked), picker.pickLate(values)});
            hasLate = !picker.late().isEmpty();
            return;
        }
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (int i = 0; i < picked.length; i++) {
            object.put(picker.fields().get(i).name(), picked[i]);
        }
        object.putAll(picker.pickLate(values));
        nested.get(nested.size() - 1).add(object);
    }

    /** Emits the call's output rows, and returns whether the call returned any value or row. */
    public boolean finish(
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
        @Nullable Object[] values = plan.values(returned, outValues);
        if (nests()) {
            while (nested.size() < plan.sets.size()) {
                nested.add(List.of());
            }
            out.accept(plan.layout.row(input, nested.toArray(), values));
        } else {
            emit(input, values, out);
        }
        close();
        return gave;
    }

    private void asResultSet(@Nullable Object returned, @Nullable Object[] outValues) {
        set(plan.declared);
        if (plan.form == ResultForm.OUT_ROW) {
            row(outValues);
        } else if (plan.form == ResultForm.SCALAR_ROW) {
            row(new Object[] {returned});
        } else if (returned instanceof Map<?, ?> attributes) {
            row(attributes.values().toArray());
        } else if (returned instanceof List<?> elements) {
            elements.forEach(element -> row(new Object[] {element}));
        } else if (plan.form == ResultForm.ATTRIBUTES) {
            row(new Object[plan.declared.size()]);
        }
    }

    private void emit(@Nullable Object[] input, @Nullable Object[] values, Consumer<@Nullable Object[]> out) {
        boolean valuesLast = plan.spec.outValuesLast() && values.length > 0;
        for (@Nullable Object[] row : rows) {
            @Nullable
            Object[] made = plan.layout.row(
                    input, hasLate ? ((List<?>) requireNonNull(row[0])).toArray() : row, valuesLast ? null : values);
            out.accept(
                    hasLate
                            ? Stream.concat(Arrays.stream(made), Stream.of(row[1]))
                                    .toArray()
                            : made);
        }
        boolean gaveNoSet = setsSeen < plan.spec.set() && !plan.sets.get(0).isListed();
        if (rows.size() == 0 ? values.length > 0 || plan.spec.keepEmpty() || gaveNoSet : valuesLast) {
            out.accept(plan.layout.row(input, NO_COLUMNS, values));
        }
    }

    /** Discards the results of the current call. */
    @Override
    public void close() {
        rows.close();
        nested.clear();
        picker = null;
        setsSeen = 0;
        hasLate = false;
        gaveRows = false;
    }
}
