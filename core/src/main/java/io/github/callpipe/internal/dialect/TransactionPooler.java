package io.github.callpipe.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A proxy that lends out a server connection for one transaction at a time. A run's session settings must be applied
 * again for each transaction, and removed before the next client gets the server connection.
 */
public interface TransactionPooler {
    /** Runs an exchange on a server connection that has the run's settings. */
    <T extends @Nullable Object> T runWithSessionSettings(TrackedConnection.SqlSupplier<T> sqlSupplier)
            throws SQLException;

    /** Sets the way to open a second client connection to the pooler, which may be used to detect its pooling mode. */
    void setConnectionOpener(TrackedConnection.SqlSupplier<Connection> another);

    /** Returns the reason why nothing can run outside a transaction now, or null if auto-commit is possible. */
    @Nullable
    String obstacleToAutoCommit();

    /** Returns whether any commit had to drop temporary tables since this method was last called. */
    boolean pollDroppedTempTables();
}
