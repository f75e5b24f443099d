package io.github.callpipe.internal.value.mapping;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.value.JavaProperties;
import io.github.callpipe.io.Json;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Creates records or beans from named values. It throws ClassCastException if the values do not fit the type. */
final class RecordOrBeanFactory {
    /** @param setter the bean's setter, or null for a record component */
    private record MappedProperty(
            String name,
            java.lang.reflect.Type type,
            int fieldIndex,
            @Nullable Method setter) {}

    private final Constructor<?> constructor;
    private final List<MappedProperty> properties = new ArrayList<>();

    static boolean isRecordOrBean(Class<?> type) {
        return (type.isRecord() && type != Json.class)
                || (!type.getName().startsWith("java.")
                        && !type.isEnum()
                        && !JavaProperties.setters(type).isEmpty());
    }

    /** Every component of a record needs a value. A bean property without a value is left unset. */
    RecordOrBeanFactory(Class<?> type, List<String> names) {
        List<RecordComponent> components = type.isRecord() ? List.of(type.getRecordComponents()) : List.of();
        for (RecordComponent component : components) {
            int place = findFieldIndex(component.getName(), names);
            if (place < 0) {
                throw new ClassCastException(
                        component.getName() + " matches none of the fields " + String.join(", ", names));
            }
            properties.add(new MappedProperty(names.get(place), component.getGenericType(), place, null));
        }
        if (!type.isRecord()) {
            JavaProperties.setters(type).forEach((name, setter) -> {
                int place = findFieldIndex(name, names);
                if (place >= 0) {
                    properties.add(
                            new MappedProperty(names.get(place), setter.getGenericParameterTypes()[0], place, setter));
                }
            });
            if (properties.isEmpty()) {
                throw new ClassCastException("no property matches any of the fields " + String.join(", ", names));
            }
        }
        try {
            constructor = type.getDeclaredConstructor(
                    components.stream().map(RecordComponent::getType).toArray(Class<?>[]::new));
            constructor.trySetAccessible();
        } catch (NoSuchMethodException e) {
            throw castError("it has no constructor without parameters", e);
        }
    }

    private static int findFieldIndex(String property, List<String> names) {
        List<Integer> found = NameMatch.bestMatches(property, names);
        if (found.size() > 1) {
            throw new ClassCastException(property + " fits the fields "
                    + found.stream().map(names::get).collect(joining(" and ")) + " equally well");
        }
        return found.isEmpty() ? -1 : found.get(0);
    }

    Object create(@Nullable Object[] row) {
        @Nullable Object[] values = new Object[properties.size()];
        for (int i = 0; i < values.length; i++) {
            MappedProperty mappedProperty = properties.get(i);
            values[i] = JavaCasts.castProperty(
                    mappedProperty.name(), row[mappedProperty.fieldIndex()], mappedProperty.type());
        }
        try {
            if (constructor.getDeclaringClass().isRecord()) {
                return constructor.newInstance(values);
            }
            Object bean = constructor.newInstance();
            for (int i = 0; i < values.length; i++) {
                requireNonNull(properties.get(i).setter()).invoke(bean, values[i]);
            }
            return bean;
        } catch (ReflectiveOperationException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw castError("making it threw " + cause, cause);
        }
    }

    private static ClassCastException castError(String why, Throwable cause) {
        return (ClassCastException) new ClassCastException(why).initCause(cause);
    }
}
