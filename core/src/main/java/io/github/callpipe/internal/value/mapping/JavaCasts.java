package io.github.callpipe.internal.value.mapping;

import io.github.callpipe.Row;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.Temporals;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.Json;
import java.lang.invoke.MethodType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Converts a value to a requested Java type, if that type can hold the value exactly. Otherwise it throws
 * ClassCastException.
 */
public final class JavaCasts {
    private static final Map<Class<?>, Function<BigDecimal, Object>> EXACT_NUMBER_CONVERTERS = Map.of(
            Byte.class,
            BigDecimal::byteValueExact,
            Short.class,
            BigDecimal::shortValueExact,
            Integer.class,
            BigDecimal::intValueExact,
            Long.class,
            BigDecimal::longValueExact,
            BigInteger.class,
            BigDecimal::toBigIntegerExact,
            BigDecimal.class,
            exact -> exact,
            Double.class,
            exact -> requireSameDigits(exact, exact.doubleValue()),
            Float.class,
            exact -> requireSameDigits(exact, exact.floatValue()));

    private JavaCasts() {}

    /** Returns a function that converts each row with these fields to an object of the type. */
    static <T> Function<@Nullable Object[], @Nullable T> rowMapper(List<Field> fields, Class<T> type) {
        if (type.isAssignableFrom(Row.class)) {
            return row -> type.cast(Row.of(fields, row));
        } else if (RecordOrBeanFactory.isRecordOrBean(type)) {
            RecordOrBeanFactory maker = new RecordOrBeanFactory(type, Field.names(fields));
            return row -> type.cast(maker.create(row));
        } else if (fields.isEmpty()) {
            throw new ClassCastException("it has no field");
        }
        String last = fields.get(fields.size() - 1).name();
        return row -> castField(last, row[fields.size() - 1], type);
    }

    @SuppressWarnings("unchecked") // A primitive's class stands for its wrapper.
    public static <T> @Nullable T castField(String name, @Nullable Object value, Class<T> type) {
        return (T) castProperty(name, value, type);
    }

    static @Nullable Object castProperty(String name, @Nullable Object value, java.lang.reflect.Type type) {
        try {
            return cast(value, type);
        } catch (ClassCastException e) {
            throw (ClassCastException)
                    new ClassCastException("field " + name + ": " + e.getMessage()).initCause(e.getCause());
        }
    }

    private static @Nullable Object cast(@Nullable Object value, java.lang.reflect.Type wanted) {
        Class<?> type = rawClass(wanted);
        if (type == Optional.class) {
            return Optional.ofNullable(cast(value, typeArgument(wanted, 0)));
        } else if (value == null) {
            if (type.isPrimitive()) {
                throw new ClassCastException("null is no " + type);
            }
            return null;
        } else if (value instanceof Json json) {
            return type == Json.class
                    ? json
                    : type.isAssignableFrom(String.class) ? json.text() : castJson(json, wanted);
        } else if (value instanceof String text
                && (type == List.class || type == Map.class || RecordOrBeanFactory.isRecordOrBean(type))) {
            // A row holds JSON as its text.
            return castJson(new Json(text), wanted);
        } else if (value instanceof List<?> items && type != String.class) {
            return castList(items, wanted);
        } else if (value instanceof Map<?, ?> members && type != String.class) {
            return castMap(members, wanted);
        }
        Class<?> boxed = type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : type;
        try {
            Object made = boxed.isInstance(value) ? value : castScalar(value, boxed);
            if (made != null) {
                return made;
            }
        } catch (ArithmeticException | IllegalArgumentException e) {
            throw doesNotFitError(value, type);
        }
        throw doesNotFitError(value, type);
    }

    private static @Nullable Object castJson(Json json, java.lang.reflect.Type wanted) {
        try {
            return cast(JsonText.parse(json.text()), wanted);
        } catch (BadValueException e) {
            throw doesNotFitError(json, rawClass(wanted));
        }
    }

    private static ClassCastException doesNotFitError(Object value, Class<?> type) {
        return new ClassCastException(Words.quoted(ValueText.of(value)) + " does not fit " + type.getSimpleName());
    }

    private static Object castList(List<?> items, java.lang.reflect.Type wanted) {
        Class<?> type = rawClass(wanted);
        if (type.isArray()) {
            Object array = java.lang.reflect.Array.newInstance(type.getComponentType(), items.size());
            for (int i = 0; i < items.size(); i++) {
                java.lang.reflect.Array.set(array, i, cast(items.get(i), type.getComponentType()));
            }
            return array;
        } else if (!type.isAssignableFrom(List.class)) {
            throw doesNotFitError(items, type);
        }
        return items.stream().map(item -> cast(item, typeArgument(wanted, 0))).toList();
    }

    private static Object castMap(Map<?, ?> members, java.lang.reflect.Type wanted) {
        Class<?> type = rawClass(wanted);
        if (RecordOrBeanFactory.isRecordOrBean(type)) {
            return new RecordOrBeanFactory(
                            type, members.keySet().stream().map(String::valueOf).toList())
                    .create(members.values().toArray());
        } else if (!type.isAssignableFrom(Map.class)) {
            throw doesNotFitError(members, type);
        }
        Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
        members.forEach((key, member) -> copy.put(key, cast(member, typeArgument(wanted, 1))));
        return Collections.unmodifiableMap(copy);
    }

    /** @return null if the value cannot be converted to the type */
    private static @Nullable Object castScalar(Object value, Class<?> type) {
        Function<BigDecimal, Object> numeric = EXACT_NUMBER_CONVERTERS.get(type);
        if (type == String.class) {
            return ValueText.of(value);
        } else if (type == Double.class && value instanceof Float single && !Float.isFinite(single)) {
            return single.doubleValue();
        } else if (numeric != null) {
            Number number =
                    value instanceof Number own ? own : value instanceof String text ? Numbers.parse(text) : null;
            return number == null || !Numbers.isFinite(number) ? null : numeric.apply(Numbers.toDecimal(number));
        } else if (type == Boolean.class && value instanceof Long flag) {
            return (flag == 0 || flag == 1) ? flag == 1 : null;
        } else if (value instanceof OffsetDateTime zoned) {
            return type == Instant.class
                    ? zoned.toInstant()
                    : type == ZonedDateTime.class ? zoned.toZonedDateTime() : null;
        }
        return value instanceof String text ? castText(text, type) : null;
    }

    private static @Nullable Object castText(String text, Class<?> type) {
        if (type.isEnum()) {
            List<?> constants = List.of(type.getEnumConstants());
            List<Integer> found = NameMatch.bestMatches(
                    text,
                    constants.stream()
                            .map(constant -> ((Enum<?>) constant).name())
                            .toList());
            return found.size() == 1 ? constants.get(found.get(0)) : null;
        } else if (type == UUID.class) {
            return UUID.fromString(text);
        } else if (type == Character.class) {
            return text.length() == 1 ? text.charAt(0) : null;
        }
        Object read = type == Boolean.class ? ValueText.parseServerText(text, Kind.BOOLEAN) : Temporals.parse(text);
        return read == null || read instanceof String ? null : type.isInstance(read) ? read : castScalar(read, type);
    }

    /** A floating-point number fits if it prints as the same digits. */
    private static Number requireSameDigits(BigDecimal exact, Number near) {
        if (!Numbers.isFinite(near) || Numbers.toDecimal(near).compareTo(exact) != 0) {
            throw new ArithmeticException("digits would be lost");
        }
        return near;
    }

    private static Class<?> rawClass(java.lang.reflect.Type type) {
        return type instanceof Class<?> plain
                ? plain
                : type instanceof ParameterizedType generic
                        ? rawClass(generic.getRawType())
                        : type instanceof WildcardType any ? rawClass(any.getUpperBounds()[0]) : Object.class;
    }

    private static java.lang.reflect.Type typeArgument(java.lang.reflect.Type type, int index) {
        return type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[index] : Object.class;
    }
}
