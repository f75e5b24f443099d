package io.github.callpipe.internal.step;

import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Literals;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The columns kept from one result set: those listed, else the catalog's, else those of the first result. */
final class Columns {
    /**
     * @param label what the result set calls it
     * @param converted whether the user gave the field's type, so that values must be brought to it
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

    private @Nullable List<Field> lastSeen;
    private Picker lastPicker = new Picker(new int[0], new Converter[0], List.of());

    /** @param kept null if the first result must tell */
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

    boolean isListed() {
        return listed;
    }

    boolean isSettled() {
        return settled;
    }

    /** Fixes the columns, unless they are fixed already. */
    void settle(List<Field> fields) {
        if (!settled) {
            kept = Column.unchanged(fields);
            settled = true;
        }
    }

    /** What takes the kept columns from rows of this result set. */
    @SuppressWarnings("ReferenceEquality") // The same list object means the same columns, at no cost per call.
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
        int unknown = used.nextClearBit(0);
        if (!listed && unknown < given.size()) {
            throw BadValue.of("result column " + given.get(unknown).name() + " first appears after output has begun"
                    + " without it; list the columns to keep with --field");
        }
        Set<String> taken = new HashSet<>();
        return new Picker(
                sources,
                converters,
                fields().stream()
                        .map(field -> field.renamed(Field.claim(field.name(), taken)))
                        .toList());
    }

    /** By label before name, and exactly before ignoring case. Of equal labels, each takes the next unused. */
    private int find(String name, List<Field> given, BitSet used) {
        List<IntPredicate> tiers = List.of(
                i -> !used.get(i) && given.get(i).name().equals(name),
                i -> !used.get(i) && given.get(i).name().equalsIgnoreCase(name),
                i -> listed && given.get(i).name().equalsIgnoreCase(name),
                i -> listed && name.equalsIgnoreCase(given.get(i).origin()));
        return tiers.stream()
                .flatMapToInt(tier -> IntStream.range(0, given.size()).filter(tier))
                .findFirst()
                .orElse(-1);
    }

    record Picker(int[] sources, @Nullable Converter[] converters, List<Field> fields) {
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
