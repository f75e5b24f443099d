package io.github.callpipe.internal.connection;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Dialects;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.shared.Problem;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a connection comes with a transaction in progress. That auto-commit is off does not: many pools hand out
 * all their connections so, and nobody else would commit the run's work.
 */
final class CallersTransaction {
    private static final String SPRING = "org.springframework.";

    private static final String MANAGER = "transaction.support.TransactionSynchronizationManager";

    private CallersTransaction() {}

    static boolean isOn(Connection connection) throws SQLException {
        boolean autoCommit = connection.getAutoCommit();
        if (!autoCommit && isSprings(connection)) {
            return true;
        }
        boolean underWay = Dialects.of(connection).transactions().isUnderWay(new Link(connection));
        if (underWay && autoCommit) {
            throw Problem.refused(
                    "The connection is in a transaction that was begun by SQL, with auto-commit on. End it first, or begin it with setAutoCommit(false).");
        }
        return underWay;
    }

    /** The connection of the transaction that Spring has for this data source on this thread, or null. */
    static @Nullable Connection springsConnection(DataSource source) throws SQLException {
        try {
            Class<?> manager = springClass(MANAGER);
            return isActive(manager)
                            && held(manager.getMethod("getResource", Object.class)
                                            .invoke(null, source))
                                    instanceof Connection connection
                            && !connection.getAutoCommit()
                    ? connection
                    : null;
        } catch (ReflectiveOperationException e) {
            // There is no Spring.
            return null;
        }
    }

    private static Class<?> springClass(String name) throws ClassNotFoundException {
        return Class.forName(
                SPRING + name,
                true,
                requireNonNullElse(
                        Thread.currentThread().getContextClassLoader(), CallersTransaction.class.getClassLoader()));
    }

    private static boolean isActive(Class<?> manager) throws ReflectiveOperationException {
        return Boolean.TRUE.equals(
                manager.getMethod("isActualTransactionActive").invoke(null));
    }

    /** The connection in a resource that Spring has bound to the thread; null if it is of another kind. */
    private static @Nullable Object held(@Nullable Object resource) throws ClassNotFoundException {
        return resource != null
                        && springClass("jdbc.datasource.ConnectionHolder").isInstance(resource)
                ? Reflected.call(resource, "getConnection")
                : null;
    }

    /** Until its first statement, only Spring knows of a transaction that it has begun. */
    private static boolean isSprings(Connection connection) {
        try {
            Class<?> manager = springClass(MANAGER);
            Method target =
                    springClass("jdbc.datasource.DataSourceUtils").getMethod("getTargetConnection", Connection.class);
            if (!isActive(manager)) {
                return false;
            }
            Object own = target.invoke(null, connection);
            for (Object bound : ((Map<?, ?>) manager.getMethod("getResourceMap").invoke(null)).values()) {
                if (held(bound) instanceof Connection held && own.equals(target.invoke(null, held))) {
                    return true;
                }
            }
            return false;
        } catch (ReflectiveOperationException e) {
            // There is no Spring.
            return false;
        }
    }
}
