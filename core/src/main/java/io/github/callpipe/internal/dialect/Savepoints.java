package io.github.callpipe.internal.dialect;

import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Savepoint;

/** JDBC's savepoints, evened out across drivers. */
public final class Savepoints {
    private Savepoints() {}

    public static Savepoint set(Link link) throws SQLException {
        return link.ask(link.connection()::setSavepoint);
    }

    /** @return false if the database cannot release one, and keeps it until the transaction ends */
    public static boolean release(Link link, Savepoint savepoint) throws SQLException {
        try {
            link.send(() -> link.connection().releaseSavepoint(savepoint));
            return true;
        } catch (SQLFeatureNotSupportedException e) {
            return false;
        }
    }

    /** Rolls back to the savepoint and lets go of it, so that savepoints do not pile up. */
    public static void undo(Link link, Savepoint savepoint) throws SQLException {
        link.send(() -> link.connection().rollback(savepoint));
        try {
            release(link, savepoint);
        } catch (SQLException e) {
            // Some databases drop a savepoint with the rollback to it.
            if (link.connection().isClosed()) {
                throw e;
            }
        }
    }
}
