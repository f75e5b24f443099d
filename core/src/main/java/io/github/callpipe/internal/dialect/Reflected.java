package io.github.callpipe.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Calls the methods of drivers and frameworks that this module is not compiled against. */
public final class Reflected {
    private Reflected() {}

    /** @return null if there is no such method */
    public static @Nullable Object call(Object target, String method, Object... number) {
        try {
            return (number.length == 0
                            ? target.getClass().getMethod(method)
                            : target.getClass().getMethod(method, int.class))
                    .invoke(target, number);
        } catch (ReflectiveOperationException e) {
            return null;
        }
    }

    /** The driver's own connection, from behind those of pools and frameworks. */
    public static Connection driversOwn(Connection connection) throws SQLException {
        return connection.isClosed()
                ? connection
                : connection.getMetaData().getConnection().unwrap(Connection.class);
    }
}
