package io.github.callpipe.internal.dialect;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Calls the methods of drivers and frameworks that this module is not compiled against. */
public final class ReflectiveCalls {
    private static final ClassValue<Map<String, Method>> METHODS = new ClassValue<>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private ReflectiveCalls() {}

    /**
     * Calls a public method that takes no argument or one int. Returns null if there is no such method, or if the
     * method throws.
     */
    public static @Nullable Object call(Object target, String method, Object... number) {
        try {
            Map<String, Method> known = METHODS.get(target.getClass());
            Method found = known.get(method);
            if (found == null) {
                found = number.length == 0
                        ? target.getClass().getMethod(method)
                        : target.getClass().getMethod(method, int.class);
                known.put(method, found);
            }
            return found.invoke(target, number);
        } catch (ReflectiveOperationException e) {
            return null;
        }
    }

    /** Returns the driver's own connection, without the wrappers of pools and frameworks. */
    public static Connection unwrapDriverConnection(Connection connection) throws SQLException {
        return connection.isClosed()
                ? connection
                : connection.getMetaData().getConnection().unwrap(Connection.class);
    }
}
