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

/**
 * Tells whether a connection comes with a transaction in progress. That auto-commit is off does not: many pools hand out
 * all their connections so, and nobody else would commit the run's work.
 */
final class CallersTransaction {
    private static final String SPRING = "org.springframework.";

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

    /** Until its first statement, only Spring knows of a transaction that it has begun. */
    private static boolean isSprings(Connection connection) {
        try {
            ClassLoader loader = requireNonNullElse(
                    Thread.currentThread().getContextClassLoader(), CallersTransaction.class.getClassLoader());
            Class<?> manager =
                    Class.forName(SPRING + "transaction.support.TransactionSynchronizationManager", true, loader);
            Class<?> holder = Class.forName(SPRING + "jdbc.datasource.ConnectionHolder", true, loader);
            Method target = Class.forName(SPRING + "jdbc.datasource.DataSourceUtils", true, loader)
                    .getMethod("getTargetConnection", Connection.class);
            if (!Boolean.TRUE.equals(
                    manager.getMethod("isActualTransactionActive").invoke(null))) {
                return false;
            }
            Object own = target.invoke(null, connection);
            for (Object bound : ((Map<?, ?>) manager.getMethod("getResourceMap").invoke(null)).values()) {
                if (holder.isInstance(bound)
                        && Reflected.call(bound, "getConnection") instanceof Connection held
                        && own.equals(target.invoke(null, held))) {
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
