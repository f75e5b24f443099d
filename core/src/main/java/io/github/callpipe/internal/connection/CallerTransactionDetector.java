package io.github.callpipe.internal.connection;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Dialects;
import io.github.callpipe.internal.dialect.ReflectiveCalls;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.message.JobErrors;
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
final class CallerTransactionDetector {
    private static final String SPRING_PACKAGE = "org.springframework.";

    private static final String SYNCHRONIZATION_MANAGER_CLASS = "transaction.support.TransactionSynchronizationManager";

    private CallerTransactionDetector() {}

    static boolean isInTransaction(Connection connection) throws SQLException {
        boolean autoCommit = connection.getAutoCommit();
        if (!autoCommit && isInSpringTransaction(connection)) {
            return true;
        }
        boolean underWay =
                Dialects.of(connection).transactions().hasActiveTransaction(new TrackedConnection(connection));
        if (underWay && autoCommit) {
            throw JobErrors.refused(
                    "The connection is in a transaction that was begun by SQL, with auto-commit on. End it first, or begin it with setAutoCommit(false).");
        }
        return underWay;
    }

    /**
     * Returns the connection of Spring's transaction for this data source on this thread, or null if there is no such
     * transaction.
     */
    static @Nullable Connection findSpringConnection(DataSource source) throws SQLException {
        try {
            Class<?> manager = springClass(SYNCHRONIZATION_MANAGER_CLASS);
            return isSpringTransactionActive(manager)
                            && connectionInResource(manager.getMethod("getResource", Object.class)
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
                SPRING_PACKAGE + name,
                true,
                requireNonNullElse(
                        Thread.currentThread().getContextClassLoader(),
                        CallerTransactionDetector.class.getClassLoader()));
    }

    private static boolean isSpringTransactionActive(Class<?> manager) throws ReflectiveOperationException {
        return Boolean.TRUE.equals(
                manager.getMethod("isActualTransactionActive").invoke(null));
    }

    /**
     * Returns the connection in a resource that Spring has bound to the thread, or null if the resource is no
     * connection holder.
     */
    private static @Nullable Object connectionInResource(@Nullable Object resource) throws ClassNotFoundException {
        return resource != null
                        && springClass("jdbc.datasource.ConnectionHolder").isInstance(resource)
                ? ReflectiveCalls.call(resource, "getConnection")
                : null;
    }

    /** Spring must be asked, because the database does not know of a transaction until its first statement. */
    private static boolean isInSpringTransaction(Connection connection) {
        try {
            Class<?> manager = springClass(SYNCHRONIZATION_MANAGER_CLASS);
            Method target =
                    springClass("jdbc.datasource.DataSourceUtils").getMethod("getTargetConnection", Connection.class);
            if (!isSpringTransactionActive(manager)) {
                return false;
            }
            Object own = target.invoke(null, connection);
            for (Object bound : ((Map<?, ?>) manager.getMethod("getResourceMap").invoke(null)).values()) {
                if (connectionInResource(bound) instanceof Connection held && own.equals(target.invoke(null, held))) {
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
