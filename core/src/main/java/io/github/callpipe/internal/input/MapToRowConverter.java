package io.github.callpipe.internal.input;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.InputRow;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Converts objects to rows. An object's keys may come in any order, or be missing. Keys that differ only in case are
 * one field, unless a single object has both.
 */
public final class MapToRowConverter {
    public static final int MAX_FIELDS = 20_000;

    private final Map<String, Integer> indexByKey = new LinkedHashMap<>();
    private final Map<String, Integer> indexByLowerCaseKey = new HashMap<>();
    private final Type type;

    public MapToRowConverter(Type type) {
        this.type = type;
    }

    /** Adds a field for each new key. All keys must be learned before the first row is converted. */
    public void learnKeys(Map<?, ?> object) {
        KeyResolver keys = new KeyResolver(object);
        for (Object member : object.keySet()) {
            String key = String.valueOf(member);
            if (keys.fieldIndex(key) == null) {
                indexByLowerCaseKey.putIfAbsent(Words.lower(key), indexByKey.size());
                indexByKey.put(key, indexByKey.size());
            }
            if (indexByKey.size() > MAX_FIELDS) {
                throw JobErrors.refused("The input has more than " + Words.count(MAX_FIELDS, "field") + ".");
            }
        }
    }

    public List<Field> fields() {
        return indexByKey.keySet().stream().map(key -> new Field(key, type)).toList();
    }

    /**
     * Converts one object.
     *
     * @param raw supplies the object as text, in case its row fails
     */
    public InputRow toRow(Map<?, ?> object, Supplier<String> raw) {
        @Nullable Object[] values = new Object[indexByKey.size()];
        KeyResolver keys = new KeyResolver(object);
        for (Map.Entry<?, ?> member : object.entrySet()) {
            Integer place = keys.fieldIndex(String.valueOf(member.getKey()));
            if (place == null) {
                return unparsedRow(
                        "the key " + Words.quoted(String.valueOf(member.getKey()))
                                + " is first seen after the fields were fixed;"
                                + " give the first row every key, with null where it has no value",
                        raw.get());
            }
            values[place] = member.getValue();
        }
        return new InputRow(values);
    }

    public InputRow unparsedRow(String reason, String raw) {
        return InputRow.unparsed(indexByKey.size(), reason, raw);
    }

    /** Maps the keys of one object to field indexes. */
    private final class KeyResolver {
        private final Map<?, ?> object;

        /** The counts are computed lazily, because few objects need them. */
        private @Nullable Map<String, Long> countByLowerCaseKey;

        KeyResolver(Map<?, ?> object) {
            this.object = object;
        }

        @Nullable
        Integer fieldIndex(String key) {
            Integer exact = indexByKey.get(key);
            if (exact != null) {
                return exact;
            }
            if (countByLowerCaseKey == null) {
                countByLowerCaseKey = object.keySet().stream()
                        .collect(groupingBy(other -> Words.lower(String.valueOf(other)), counting()));
            }
            String lower = Words.lower(key);
            return countByLowerCaseKey.getOrDefault(lower, 0L) == 1 ? indexByLowerCaseKey.get(lower) : null;
        }
    }
}
