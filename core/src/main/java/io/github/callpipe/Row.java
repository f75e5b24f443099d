package io.github.callpipe;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.value.mapping.JavaCasts;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An immutable output row, which maps field names to values in field order.
 *
 * <p>A value is null, or a String, Boolean, Long, BigDecimal, Float, Double, byte[], LocalDate, LocalTime, OffsetTime,
 * LocalDateTime, OffsetDateTime, or a List or Map of such values. JSON is returned as text, and so is any value that
 * these classes cannot hold.
 */
public final class Row extends AbstractMap<String, @Nullable Object> {
    private final Map<String, @Nullable Object> values;

    private Row(List<Field> fields, @Nullable Object[] row) {
        Map<String, @Nullable Object> named = new LinkedHashMap<>();
        for (int i = 0; i < fields.size(); i++) {
            named.put(fields.get(i).name(), JavaCasts.castField("", row[i], Object.class));
        }
        this.values = Collections.unmodifiableMap(named);
    }

    /** Creates a row from the fields and values that a sink receives. */
    public static Row of(List<Field> fields, @Nullable Object[] values) {
        return new Row(fields, values);
    }

    /**
     * Returns a field's value, converted to any type that holds it exactly: another number type, text, an enum, a UUID,
     * an Instant, an array, or a record if the value is a composite.
     *
     * @throws IllegalArgumentException if there is no such field
     * @throws ClassCastException if the value does not fit
     */
    public <T> @Nullable T get(String field, Class<T> sort) {
        if (!values.containsKey(field)) {
            throw new IllegalArgumentException("There is no field " + field + ", only " + values.keySet());
        }
        Object value = values.get(field);
        return sort.isInstance(value) ? sort.cast(value) : JavaCasts.castField(field, value, sort);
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
