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

    /** Where the database cannot release a savepoint, it stays until the transaction ends. */
    public static void release(Link link, Savepoint savepoint) throws SQLException {
        try {
            if (link.releasesSavepoints) {
                link.send(() -> link.connection().releaseSavepoint(savepoint));
            }
        } catch (SQLFeatureNotSupportedException e) {
            // A driver without a dialect has no other way of saying so.
        }
    }

    /** Rolls back to the savepoint and lets go of it, so that savepoints do not pile up. */
    public static void undo(Link link, Savepoint savepoint) throws SQLException {
        undo(link, savepoint, () -> true);
    }

    /** @param question asked straight after the rollback, while its warnings are at hand */
    public static boolean undo(Link link, Savepoint savepoint, Link.Exchange<Boolean> question) throws SQLException {
        link.send(() -> link.connection().rollback(savepoint));
        boolean answer = question.run();
        try {
            release(link, savepoint);
        } catch (SQLException e) {
            // Some databases drop a savepoint with the rollback to it.
            if (link.connection().isClosed()) {
                throw e;
            }
        }
        return answer;
    }
}
