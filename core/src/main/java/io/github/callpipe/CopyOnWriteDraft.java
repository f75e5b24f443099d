package io.github.callpipe;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JavaValues;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The base class for the settings of a job or a step, which are changed by modifying a copy. No field changes once the
 * copy has been published.
 */
abstract class CopyOnWriteDraft implements Cloneable {
    final <T> T copy(Class<T> type) {
        try {
            return type.cast(clone());
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    static Map<String, @Nullable Object> plusNullableValue(
            Map<String, @Nullable Object> map, String key, @Nullable Object value) {
        Map<String, @Nullable Object> more = new LinkedHashMap<>(map);
        more.put(key, value);
        return more;
    }

    static <K, V> Map<K, V> plus(Map<K, V> map, K key, V value) {
        Map<K, V> more = new LinkedHashMap<>(map);
        more.put(key, value);
        return Collections.unmodifiableMap(more);
    }

    static <T> List<T> plus(List<T> list, T item) {
        return Stream.concat(list.stream(), Stream.of(item)).toList();
    }

    /** Converts the arguments to the Java classes that rows hold. */
    static Map<String, @Nullable Object> toRowValues(Map<String, @Nullable Object> given) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        try {
            given.forEach((name, value) -> values.put(name, JavaValues.normalize(value)));
        } catch (BadValueException e) {
            throw JobErrors.refused("An argument cannot be sent: " + e.getMessage() + ".");
        }
        return values;
    }
}
