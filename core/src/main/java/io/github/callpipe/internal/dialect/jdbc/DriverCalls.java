package io.github.callpipe.internal.dialect.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.Words;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls a driver's own methods, which this module is not compiled against. */
public final class DriverCalls {
    private DriverCalls() {}

    /** Loads a class with the class loader of the connection's driver. */
    public static Class<?> loadDriverClass(Connection connection, String name) throws SQLException {
        try {
            return Class.forName(
                    name, true, connection.unwrap(Connection.class).getClass().getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new SQLException("the driver lacks " + name, e);
        }
    }

    public static Object newInstance(Class<?> type, List<Class<?>> types, Object... arguments) throws SQLException {
        try {
            return type.getConstructor(types.toArray(Class<?>[]::new)).newInstance(arguments);
        } catch (ReflectiveOperationException e) {
            throw toSqlException(e);
        }
    }

    /** @param owner a public class or interface of the target that declares the method */
    public static @Nullable Object call(
            Object target, Class<?> owner, String method, List<Class<?>> types, @Nullable Object... arguments)
            throws SQLException {
        try {
            return owner.getMethod(method, types.toArray(Class<?>[]::new)).invoke(target, arguments);
        } catch (ReflectiveOperationException e) {
            throw toSqlException(e);
        }
    }

    private static SQLException toSqlException(ReflectiveOperationException error) {
        return error.getCause() instanceof SQLException own
                ? own
                : new SQLException(
                        "the driver refused: " + Words.messageOf(requireNonNullElse(error.getCause(), error)), error);
    }
}
