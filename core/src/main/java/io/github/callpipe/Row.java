package io.github.callpipe;

import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Json;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An output row: its fields by name, in order. It cannot be changed.
 *
 * <p>A value is null, or a String, Boolean, Long, BigDecimal, Float, Double, byte[], LocalDate, LocalTime, OffsetTime,
 * LocalDateTime, OffsetDateTime, or a List or Map of those. JSON comes as its text, as does what those cannot hold.
 */
public final class Row extends AbstractMap<String, @Nullable Object> {
    private final Map<String, @Nullable Object> values;

    Row(List<Field> fields, @Nullable Object[] row) {
        Map<String, @Nullable Object> named = new LinkedHashMap<>();
        for (int i = 0; i < row.length; i++) {
            named.put(fields.get(i).name(), plain(row[i]));
        }
        this.values = Collections.unmodifiableMap(named);
    }

    private static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(Row::plain).toList();
        } else if (value instanceof Map<?, ?> members) {
            Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
            members.forEach((key, member) -> copy.put(key, plain(member)));
            return Collections.unmodifiableMap(copy);
        }
        return value instanceof Json json ? json.text() : value;
    }

    /** @throws IllegalArgumentException if there is no such field */
    public <T> @Nullable T get(String field, Class<T> sort) {
        if (!values.containsKey(field)) {
            throw new IllegalArgumentException("There is no field " + field + ", only " + values.keySet());
        }
        return sort.cast(values.get(field));
    }

    @Override
    public @Nullable Object get(Object field) {
        return values.get(field);
    }

    @Override
    public Set<Map.Entry<String, @Nullable Object>> entrySet() {
        return values.entrySet();
    }
}
