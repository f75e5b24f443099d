package io.github.callpipe.internal.result;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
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
final class Columns {
    /**
     * One column to keep.
     *
     * @param label the column's label in the result set
     * @param converted whether the user specified the field's type, so that values must be converted to it
     */
    record Column(String label, Field field, boolean converted) {
        static List<Column> unchanged(List<Field> fields) {
            return fields.stream()
                    .map(field -> new Column(field.name(), field, false))
                    .toList();
        }
    }

    private final boolean listed;
    private final Literals literals;
    private List<Column> kept;
    private boolean settled;

    /** This is true if the output can accept a column that it did not start with. */
    private boolean takesLate;

    private final Set<String> seenLate = new LinkedHashSet<>();

    private @Nullable List<Field> lastSeen;
    private Picker lastPicker = new Picker(new int[0], new Converter[0], List.of(), Map.of());

    /**
     * Creates the column list.
     *
     * @param kept the columns, or null if the first result must determine them
     */
    Columns(@Nullable List<Column> kept, boolean listed, Literals literals) {
        this.kept = kept == null ? List.of() : kept;
        this.settled = kept != null;
        this.listed = listed;
        this.literals = literals;
    }

    List<Field> fields() {
        return kept.stream().map(Column::field).toList();
    }

    int width() {
        return kept.size();
    }

    void takeLate() {
        takesLate = true;
    }

    boolean isListed() {
        return listed;
    }

    boolean isSettled() {
        return settled;
    }

    /** Finalizes the columns, unless they are already final. */
    void settle(List<Field> fields) {
        if (!settled) {
            kept = Column.unchanged(fields);
            settled = true;
        }
    }

    /** Returns the picker that extracts the kept columns from the rows of a result set with these columns. */
    @SuppressWarnings("ReferenceEquality") // The same list object means the same columns, and comparing references costs nothing per call.
    Picker picker(List<Field> given) {
        if (given != lastSeen && !given.equals(lastSeen)) {
            if (!given.isEmpty()) {
                settle(given);
            }
            lastPicker = match(given);
            lastSeen = given;
        }
        return lastPicker;
    }

    private Picker match(List<Field> given) {
        int[] sources = new int[kept.size()];
        @Nullable Converter[] converters = new Converter[kept.size()];
        BitSet used = new BitSet();
        for (int i = 0; i < sources.length; i++) {
            Field field = kept.get(i).field();
            sources[i] = find(kept.get(i).label(), given, used);
            if (sources[i] >= 0) {
                used.set(sources[i]);
                converters[i] = kept.get(i).converted()
                        ? new Converter(given.get(sources[i]).type(), field.type(), literals)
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
        if (!late.isEmpty() && !takesLate) {
            late.values().forEach(i -> seenLate.add(given.get(i).name()));
            throw BadValue.of("result column " + late.keySet().iterator().next()
                            + " first appears after output has begun without it; JSON output would take it")
                    .with(Setting.FIELD.set(
                            "keep all columns",
                            Stream.concat(kept.stream().map(Column::label), seenLate.stream())
                                    .toArray(String[]::new)));
        }
        return new Picker(sources, converters, fields, late);
    }

    /**
     * Matches a column's label before its underlying name, and matches exactly before ignoring case. If several columns
     * share a label, each lookup takes the next unused column, or the column with the given number, as in id_1.
     */
    private int find(String name, List<Field> given, BitSet used) {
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
     * @param late the index of each column that is not among the fields, keyed by its name
     */
    record Picker(int[] sources, @Nullable Converter[] converters, List<Field> fields, Map<String, Integer> late) {
        Map<String, @Nullable Object> pickLate(@Nullable Object[] row) {
            Map<String, @Nullable Object> values = new LinkedHashMap<>();
            late.forEach((name, place) -> values.put(name, row[place]));
            return values;
        }

        @Nullable
        Object[] pick(@Nullable Object[] row) {
            @Nullable Object[] picked = new Object[sources.length];
            for (int i = 0; i < picked.length; i++) {
                Object value = sources[i] < 0 ? null : row[sources[i]];
                Converter converter = converters[i];
                try {
                    picked[i] = converter == null ? value : converter.convert(value);
                } catch (BadValue e) {
                    throw e.at("field " + fields.get(i).name());
                }
            }
            return picked;
        }
    }
}
