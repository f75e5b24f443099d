package io.github.callpipe.internal.value;

import io.github.callpipe.io.Json;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Converts Java's many value classes to the few classes that rows hold. */
public final class JavaValues {
    private JavaValues() {}

    /**
     * Converts one value.
     *
     * @throws BadValueException if the value's class does not represent a database value
     */
    public static @Nullable Object normalize(@Nullable Object value) {
        return normalize(value, 0);
    }

    /** Converts a row's values. Returns the same array if no value needs converting. */
    @SuppressWarnings("ReferenceEquality") // An equal value of a different class must still count as changed.
    public static @Nullable Object[] normalizeRow(@Nullable Object[] row) {
        @Nullable Object[] plain = row;
        for (int i = 0; i < row.length; i++) {
            Object value = normalize(row[i], 0);
            if (value != row[i]) {
                plain = plain == row ? Arrays.copyOf(row, row.length, Object[].class) : plain;
                plain[i] = value;
            }
        }
        return plain;
    }

    private static @Nullable Object normalize(@Nullable Object value, int depth) {
        if (value == null
                || value instanceof String
                || value instanceof Long
                || value instanceof Boolean
                || value instanceof byte[]
                || value instanceof Json) {
            return value;
        } else if (depth > JsonText.MAX_DEPTH) {
            throw BadValueException.of("the value nests deeper than " + JsonText.MAX_DEPTH + " levels");
        } else if (value instanceof Number number) {
            return normalizeNumber(number);
        } else if (value instanceof Collection<?> items) {
            List<@Nullable Object> list = new ArrayList<>(items.size());
            items.forEach(item -> list.add(normalize(item, depth + 1)));
            return list;
        } else if (value instanceof Map<?, ?> members) {
            Map<String, @Nullable Object> map = new LinkedHashMap<>();
            members.forEach((key, member) -> map.put(String.valueOf(key), normalize(member, depth + 1)));
            return map;
        } else if (value.getClass().isArray()) {
            int length = java.lang.reflect.Array.getLength(value);
            return normalize(
                    IntStream.range(0, length)
                            .mapToObj(i -> java.lang.reflect.Array.get(value, i))
                            .toList(),
                    depth);
        } else if (value instanceof Record) {
            return normalize(JavaProperties.read(value), depth);
        } else if (value instanceof Optional<?> optional) {
            return normalize(optional.orElse(null), depth + 1);
        } else if (value instanceof Enum<?> constant) {
            return constant.name();
        } else if (value instanceof CharSequence || value instanceof Character || value instanceof UUID) {
            return value.toString();
        }
        return normalizeTemporal(value);
    }

    private static Number normalizeNumber(Number number) {
        if (number instanceof BigDecimal || number instanceof Double || number instanceof Float) {
            return number;
        } else if (number instanceof Long
                || number instanceof Integer
                || number instanceof Short
                || number instanceof Byte) {
            return number.longValue();
        }
        Number parsed = Numbers.parse(number.toString());
        if (parsed == null) {
            throw unsupportedClass(number);
        }
        return parsed;
    }

    private static Object normalizeTemporal(Object value) {
        if (value instanceof LocalDate
                || value instanceof LocalDateTime
                || value instanceof LocalTime
                || value instanceof OffsetDateTime
                || value instanceof OffsetTime) {
            return value;
        } else if (value instanceof Instant instant) {
            return instant.atOffset(ZoneOffset.UTC);
        } else if (value instanceof ZonedDateTime zoned) {
            return zoned.toOffsetDateTime();
        } else if (value instanceof java.sql.Timestamp timestamp) {
            return timestamp.toLocalDateTime();
        } else if (value instanceof java.sql.Date date) {
            return date.toLocalDate();
        } else if (value instanceof java.sql.Time time) {
            return time.toLocalTime();
        }
        throw unsupportedClass(value);
    }

    private static BadValueException unsupportedClass(Object value) {
        return BadValueException.of("a " + value.getClass().getName()
                + " is no database value; give text, a number, a java.time value, a list, a map or a record");
    }
}
