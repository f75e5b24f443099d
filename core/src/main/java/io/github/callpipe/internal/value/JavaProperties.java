package io.github.callpipe.internal.value;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Provides access to the components of a record, or the properties of a bean. */
public final class JavaProperties {
    private static final Pattern GETTER = Pattern.compile("(?:get|is)(\\p{Lu}.*)");
    private static final Pattern SETTER = Pattern.compile("set(\\p{Lu}.*)");

    private static final ClassValue<Map<String, Method>> READERS = new ClassValue<>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
            if (!type.isRecord()) {
                return findAccessors(type, GETTER, 0);
            }
            Map<String, Method> readers = new LinkedHashMap<>();
            for (RecordComponent component : type.getRecordComponents()) {
                readers.put(component.getName(), component.getAccessor());
            }
            readers.values().forEach(Method::trySetAccessible);
            return readers;
        }
    };

    private JavaProperties() {}

    /**
     * Returns the object's values by name.
     *
     * @throws BadValueException if the object is neither a record nor a bean, or if a getter fails
     */
    public static Map<String, @Nullable Object> read(Object item) {
        Map<String, Method> readers = READERS.get(item.getClass());
        if (item.getClass().getName().startsWith("java.") || (readers.isEmpty() && !(item instanceof Record))) {
            throw BadValueException.of("a " + item.getClass().getName() + " is no map, record or bean");
        }
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        readers.forEach((name, reader) -> {
            try {
                values.put(name, reader.invoke(item));
            } catch (ReflectiveOperationException e) {
                throw BadValueException.of(
                        "property " + name + " cannot be read: " + requireNonNullElse(e.getCause(), e));
            }
        });
        return values;
    }

    public static Map<String, Method> setters(Class<?> bean) {
        return findAccessors(bean, SETTER, 1);
    }

    /** The methods are sorted by name, because reflection returns them in no defined order. */
    private static Map<String, Method> findAccessors(Class<?> type, Pattern form, int parameters) {
        Map<String, Method> found = new TreeMap<>();
        for (Method method : type.getMethods()) {
            Matcher name = form.matcher(method.getName());
            if (name.matches()
                    && method.getParameterCount() == parameters
                    && !method.isBridge()
                    && !Modifier.isStatic(method.getModifiers())
                    && method.getDeclaringClass() != Object.class) {
                method.trySetAccessible();
                found.put(
                        Character.toLowerCase(name.group(1).charAt(0))
                                + name.group(1).substring(1),
                        method);
            }
        }
        return found;
    }
}
