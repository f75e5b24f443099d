package io.github.callpipe.internal.mapping;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.JavaProperties;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.io.Json;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Creates records or beans from named values. It throws ClassCastException if the values do not fit the type. */
final class ObjectMaker {
    /** @param setter the bean's setter, or null for a record component */
    private record Property(
            String name,
            java.lang.reflect.Type type,
            int place,
            @Nullable Method setter) {}

    private final Constructor<?> constructor;
    private final List<Property> properties = new ArrayList<>();

    static boolean suits(Class<?> type) {
        return (type.isRecord() && type != Json.class)
                || (!type.getName().startsWith("java.")
                        && !type.isEnum()
                        && !JavaProperties.setters(type).isEmpty());
    }

    /** Every component of a record needs a value. A bean property without a value is left unset. */
    ObjectMaker(Class<?> type, List<String> names) {
        List<RecordComponent> components = type.isRecord() ? List.of(type.getRecordComponents()) : List.of();
        for (RecordComponent component : components) {
            int place = place(component.getName(), names);
            if (place < 0) {
                throw new ClassCastException(
                        component.getName() + " matches none of the fields " + String.join(", ", names));
            }
            properties.add(new Property(names.get(place), component.getGenericType(), place, null));
        }
        if (!type.isRecord()) {
            JavaProperties.setters(type).forEach((name, setter) -> {
                int place = place(name, names);
                if (place >= 0) {
                    properties.add(new Property(names.get(place), setter.getGenericParameterTypes()[0], place, setter));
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
            throw failed("it has no constructor without parameters", e);
        }
    }

    private static int place(String property, List<String> names) {
        List<Integer> found = NameMatch.best(property, names);
        if (found.size() > 1) {
            throw new ClassCastException(property + " fits the fields "
                    + found.stream().map(names::get).collect(joining(" and ")) + " equally well");
        }
        return found.isEmpty() ? -1 : found.get(0);
    }

    Object make(@Nullable Object[] row) {
        @Nullable Object[] values = new Object[properties.size()];
        for (int i = 0; i < values.length; i++) {
            Property property = properties.get(i);
            values[i] = Casts.member(property.name(), row[property.place()], property.type());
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
            throw failed("making it threw " + cause, cause);
        }
    }

    private static ClassCastException failed(String why, Throwable cause) {
        return (ClassCastException) new ClassCastException(why).initCause(cause);
    }
}
