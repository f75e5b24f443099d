package io.github.callpipe.internal.plan.result;

import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that are kept from one result set. These are the columns that the user listed, or else the catalog's
 * columns, or else the columns of the first result.
 */
final class ResultColumns {
    /**
     * One column to keep.
     *
     * @param label the column's label in the result set
     * @param converted whether the user specified the field's type, so that values must be converted to it
     */
    record KeptColumn(String label, Field field, boolean converted) {
        static List<KeptColumn> unchanged(List<Field> fields) {
            return fields.stream()
                    .map(field -> new KeptColumn(field.name(), field, false))
                    .toList();
        }
    }

    private final boolean listed;
    private final LiteralRules literalRules;
    private List<KeptColumn> kept;
    private boolean settled;

    /** This is true if the output can accept a column that it did not start with. */
    private boolean acceptsLateColumns;

    private final Set<String> lateColumnNames = new LinkedHashSet<>();

    private @Nullable List<Field> lastSeen;
    private ColumnPicker lastPicker = new ColumnPicker(new int[0], new ValueConverter[0], List.of(), Map.of());

    /**
     * Creates the column list.
     *
     * @param kept the columns, or null if the first result must determine them
     */
    ResultColumns(@Nullable List<KeptColumn> kept, boolean listed, LiteralRules literalRules) {
        this.kept = kept == null ? List.of() : kept;
        this.settled = kept != null;
        this.listed = listed;
        this.literalRules = literalRules;
    }

    List<Field> fields() {
        return kept.stream().map(KeptColumn::field).toList();
    }

    int width() {
        return kept.size();
    }

    void acceptLateColumns() {
        acceptsLateColumns = true;
    }

    boolean isListedByUser() {
        return listed;
    }

    boolean isSettled() {
        return settled;
    }

    /** Finalizes the columns, unless they are already final. */
    void settle(List<Field> fields) {
        if (!settled) {
            kept = KeptColumn.unchanged(fields);
            settled = true;
        }
    }

    /** Returns the picker that extracts the kept columns from the rows of a result set with these columns. */
    @SuppressWarnings(
            "ReferenceEquality") // The same list object means the same columns, and comparing references costs nothing
    // per call.
    ColumnPicker pickerFor(List<Field> given) {
        if (given != lastSeen && !given.equals(lastSeen)) {
            if (!given.isEmpty()) {
                settle(given);
            }
            lastPicker = match(given);
            lastSeen = given;
        }
        return lastPicker;
    }

    private ColumnPicker match(List<Field> given) {
        int[] sources = new int[kept.size()];
        @Nullable ValueConverter[] converters = new ValueConverter[kept.size()];
        BitSet used = new BitSet();
        for (int i = 0; i < sources.length; i++) {
            Field field = kept.get(i).field();
            sources[i] = findColumn(kept.get(i).label(), given, used);
            if (sources[i] >= 0) {
                used.set(sources[i]);
                converters[i] = kept.get(i).converted()
                        ? new ValueConverter(given.get(sources[i]).type(), field.type(), literalRules)
                        : null;
            }
        }
        Set<String> taken = new HashSet<>();
        List<Field> fields = fields().stream()
                .map(field -> field.renamed(Field.claim(field.name(), taken)))
                .toList();
        Map<String, Integer> late = new LinkedHashMap<>();
        for (int i = used.nextClearBit(0); !listed && i < given.size(); i = used.nextClearBit(i + 1)) {
            late.put(Field.claim(given.get(i).name(), taken), i);
        }
        if (!late.isEmpty() && !acceptsLateColumns) {
            late.values().forEach(i -> lateColumnNames.add(given.get(i).name()));
            throw lateColumnError(late.keySet().iterator().next());
        }
        return new ColumnPicker(sources, converters, fields, late);
    }

    private BadValueException lateColumnError(String name) {
        BadValueException error = BadValueException.of("result column " + name
                + " first appears after output has begun without it; JSON output would take it");
        Remedy listColumns = Setting.FIELD.set(
                "keep all columns",
                Stream.concat(kept.stream().map(KeptColumn::label), lateColumnNames.stream())
                        .toArray(String[]::new));
        return kept.isEmpty()
                ? error.withRemedies(
                        listColumns, Setting.KEEP_EMPTY.set("then also keep the rows of calls without a result set"))
                : error.withRemedies(listColumns);
    }

    /**
     * Matches a column's label before its underlying name, and matches exactly before ignoring case. If several columns
     * share a label, each lookup takes the next unused column, or the column with the given number, as in id_1.
     */
    private int findColumn(String name, List<Field> given, BitSet used) {
        Set<String> taken = new HashSet<>();
        List<String> numbered =
                given.stream().map(field -> Field.claim(field.name(), taken)).toList();
        List<IntPredicate> tiers = List.of(
                i -> !used.get(i) && given.get(i).name().equals(name),
                i -> !used.get(i) && given.get(i).name().equalsIgnoreCase(name),
                i -> listed && given.get(i).name().equalsIgnoreCase(name),
                i -> listed && numbered.get(i).equalsIgnoreCase(name),
                i -> listed && name.equalsIgnoreCase(given.get(i).origin()));
        return tiers.stream()
                .flatMapToInt(tier -> IntStream.range(0, given.size()).filter(tier))
                .findFirst()
                .orElse(-1);
    }

    /**
     * Extracts the kept columns from a result row.
     *
     * @param lateColumns the index of each column that is not among the fields, keyed by its name
     */
    record ColumnPicker(
            int[] sourceIndexes,
            @Nullable ValueConverter[] converters,
            List<Field> fields,
            Map<String, Integer> lateColumns) {
        Map<String, @Nullable Object> pickLate(@Nullable Object[] row) {
            Map<String, @Nullable Object> values = new LinkedHashMap<>();
            lateColumns.forEach((name, place) -> values.put(name, row[place]));
            return values;
        }

        @Nullable
        Object[] pick(@Nullable Object[] row) {
            @Nullable Object[] picked = new Object[sourceIndexes.length];
            for (int i = 0; i < picked.length; i++) {
                Object value = sourceIndexes[i] < 0 ? null : row[sourceIndexes[i]];
                ValueConverter valueConverter = converters[i];
                try {
                    picked[i] = valueConverter == null ? value : valueConverter.convert(value);
                } catch (BadValueException e) {
                    throw e.at("field " + fields.get(i).name());
                }
            }
            return picked;
        }
    }
}
