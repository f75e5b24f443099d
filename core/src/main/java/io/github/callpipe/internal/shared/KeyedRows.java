package io.github.callpipe.internal.shared;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.io.InputRow;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes rows of objects whose keys may come in any order, or be missing. */
public final class KeyedRows {
    public static final int MAX_FIELDS = 20_000;

    private final Map<String, Integer> places = new LinkedHashMap<>();
    private final Type type;

    public KeyedRows(Type type) {
        this.type = type;
    }

    /** Makes the key a field. All keys are learned before the first row. */
    public void learn(String key) {
        if (places.putIfAbsent(key, places.size()) == null && places.size() > MAX_FIELDS) {
            throw Problem.refused("The input has more than " + Words.count(MAX_FIELDS, "field") + ".");
        }
    }

    public List<Field> fields() {
        return places.keySet().stream().map(key -> new Field(key, type)).toList();
    }

    /** @param raw the object as text, should it fail */
    public InputRow row(Map<?, ?> object, Supplier<String> raw) {
        @Nullable Object[] values = new Object[places.size()];
        for (Map.Entry<?, ?> member : object.entrySet()) {
            Integer place = places.get(String.valueOf(member.getKey()));
            if (place == null) {
                return unparsed(
                        "the key " + Words.quoted(String.valueOf(member.getKey()))
                                + " is first seen after the fields were fixed;"
                                + " give the first row every key, with null where it has no value",
                        raw.get());
            }
            values[place] = member.getValue();
        }
        return new InputRow(values);
    }

    public InputRow unparsed(String reason, String raw) {
        return InputRow.unparsed(places.size(), reason, raw);
    }
}
