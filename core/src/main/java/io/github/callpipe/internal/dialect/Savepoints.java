package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Savepoint;

/** Sets, releases and rolls back to JDBC savepoints, and hides the differences between drivers. */
public final class Savepoints {
    private Savepoints() {}

    public static Savepoint set(TrackedConnection link) throws SQLException {
        EffectCounter counter = link.effectCounter();
        TrackedConnection.SqlRunnable afterRollback = counter == null ? null : counter.beforeSavepoint();
        Savepoint savepoint = link.callDriver(link.connection()::setSavepoint);
        if (afterRollback != null) {
            link.afterRollbackTo.put(savepoint, afterRollback);
        }
        return savepoint;
    }

    /** If the database cannot release a savepoint, the savepoint remains until the transaction ends. */
    public static void release(TrackedConnection link, Savepoint savepoint) throws SQLException {
        try {
            if (link.releasesSavepoints) {
                link.sendControlCommand(() -> link.connection().releaseSavepoint(savepoint));
            }
            link.afterRollbackTo.remove(savepoint);
        } catch (SQLFeatureNotSupportedException e) {
            // For a database without a dialect, this exception is the only sign that savepoints cannot be released.
        }
    }

    /** Rolls back to the savepoint and releases it, so that savepoints do not pile up. */
    public static void rollBackTo(TrackedConnection link, Savepoint savepoint) throws SQLException {
        rollBackTo(link, savepoint, () -> true);
    }

    /**
     * @param question a check that runs right after the rollback, while the rollback's warnings are still available
     * @return the result of the check
     */
    public static boolean rollBackTo(
            TrackedConnection link, Savepoint savepoint, TrackedConnection.SqlSupplier<Boolean> question)
            throws SQLException {
        link.sendControlCommand(() -> link.connection().rollback(savepoint));
        boolean answer = question.run();
        link.afterRollbackTo.getOrDefault(savepoint, () -> {}).run();
        try {
            release(link, savepoint);
        } catch (SQLException e) {
            // Some databases discard a savepoint when they roll back to it.
            if (link.connection().isClosed()) {
                throw e;
            }
        }
        return answer;
    }
}
