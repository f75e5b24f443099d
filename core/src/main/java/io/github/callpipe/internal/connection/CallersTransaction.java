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
 * Detects whether a connection arrives with the caller's transaction in progress. Auto-commit being off is no proof:
 * many pools hand out all their connections that way, and then nobody else would commit the run's work.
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

    /**
     * Returns the connection of Spring's transaction for this data source on this thread, or null if there is no such
     * transaction.
     */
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
            // Spring is not on the class path.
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

    /**
     * Returns the connection in a resource that Spring has bound to the thread, or null if the resource is no
     * connection holder.
     */
    private static @Nullable Object held(@Nullable Object resource) throws ClassNotFoundException {
        return resource != null
                        && springClass("jdbc.datasource.ConnectionHolder").isInstance(resource)
                ? Reflected.call(resource, "getConnection")
                : null;
    }

    /** Spring must be asked, because the database does not know of a transaction until its first statement. */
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
            // Spring is not on the class path.
            return false;
        }
    }
}
