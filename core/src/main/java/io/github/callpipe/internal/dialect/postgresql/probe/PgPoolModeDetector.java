package io.github.callpipe.internal.dialect.postgresql.probe;

import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Detects whether a pooler works in session mode. Such a pooler resets the server connection when a client disconnects,
 * and not when the client's transaction ends. So a second client connects, runs a query and disconnects, while the
 * first client watches. Without that proof, the pooler is assumed to work in transaction mode.
 */
public final class PgPoolModeDetector {
    private static final System.Logger LOG = System.getLogger(PgPoolModeDetector.class.getName());
    private static final int POOLER_WAIT_MILLIS = 1000;
    private static final int MAX_POLLS = 25;
    private static final long POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private TrackedConnection.@Nullable SqlSupplier<Connection> connectionOpener;
    private @Nullable String lastBackendPid;
    private @Nullable Boolean isSessionMode;

    public void setConnectionOpener(TrackedConnection.SqlSupplier<Connection> opening) {
        connectionOpener = opening;
    }

    /**
     * Records which backend serves the session. A second backend in one session disproves session mode, whatever was
     * detected before.
     */
    public void recordBackend(String serversProcess) {
        if (lastBackendPid != null && !lastBackendPid.equals(serversProcess)) {
            isSessionMode = false;
        }
        lastBackendPid = serversProcess;
    }

    public boolean isKnownSessionMode() {
        return Boolean.TRUE.equals(isSessionMode);
    }

    /**
     * Returns whether the pooler works in session mode, and probes for that on the first call. The connection must be
     * in a transaction, so that the second client cannot get the same server connection.
     */
    public boolean isSessionMode(TrackedConnection link) throws SQLException {
        if (isSessionMode == null) {
            isSessionMode = connectionOpener != null && resetsOnDisconnect(link, connectionOpener);
        }
        return isSessionMode;
    }

    private static boolean resetsOnDisconnect(TrackedConnection link, TrackedConnection.SqlSupplier<Connection> opening)
            throws SQLException {
        String question = "SELECT pg_catalog.pg_backend_pid(), '" + UUID.randomUUID() + "'";
        int other;
        try (Connection second = opening.run();
                Statement statement = second.createStatement()) {
            second.setNetworkTimeout(Runnable::run, POOLER_WAIT_MILLIS);
            other = link.readAllRows(statement.executeQuery(question), row -> row.getInt(1))
                    .get(0);
            LockSupport.parkNanos(POLL_INTERVAL_NANOS);
            if (!question.equals(lastStatement(link, other))) {
                return false;
            }
        } catch (SQLException e) {
            LOG.log(System.Logger.Level.DEBUG, "the pooler lent no second connection", e);
            return false;
        }
        for (int look = 0; look < MAX_POLLS; look++) {
            String last = lastStatement(link, other);
            if (!question.equals(last)) {
                return last != null && last.matches("(?i)\\s*DISCARD\\s+ALL[;\\s]*");
            }
            LockSupport.parkNanos(POLL_INTERVAL_NANOS);
        }
        return false;
    }

    /**
     * The statistics snapshot is cleared first, because the server would otherwise answer from what it first saw in
     * this transaction.
     */
    private static @Nullable String lastStatement(TrackedConnection link, int process) throws SQLException {
        link.execute("SELECT pg_catalog.pg_stat_clear_snapshot()");
        return link.queryString("SELECT query FROM pg_catalog.pg_stat_activity WHERE pid = ?", process);
    }
}
