package io.github.callpipe.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A proxy that lends a server's connection for one transaction at a time. What a run has set on its connection must be
 * put there anew for each transaction, and taken away again before the next client gets it.
 */
public interface Pooler {
    /** Makes an exchange, on a server's connection that has the run's settings. */
    <T extends @Nullable Object> T around(Link.Exchange<T> exchange) throws SQLException;

    /** Offers a way to become a second client of the pooler, by which its way of lending may be found out. */
    void mayOpen(Link.Exchange<Connection> another);

    /** Why nothing can run outside a transaction now, or null. */
    @Nullable
    String obstacleToAutoCommit();

    /** Whether a commit since the last time of asking had to drop temporary tables. */
    boolean droppedTables();
}
