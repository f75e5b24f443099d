package io.github.callpipe.internal.journal.tables;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.SeriesState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Ensures that only one run at a time uses a checkpoint. */
public record CheckpointLock(JobConnection connection, CheckpointTable table, CheckpointName name) {
    /** This timeout is long enough for a server to notice that the run which holds the lock was killed. */
    private static final Duration ACQUIRE_TIMEOUT = Duration.ofSeconds(5);

    /** This timeout is for merely checking whether a run holds the lock. */
    private static final Duration PROBE_TIMEOUT = Duration.ofMillis(100);

    /** This period is several times the heartbeat interval of a waiting run. */
    private static final Duration QUIET_PERIOD = Duration.ofSeconds(1);

    public boolean isPooled() {
        return connection.link().pooler() != null;
    }

    public void acquire() throws SQLException {
        if (!connection.lock(table.lockName(), ACQUIRE_TIMEOUT)
                || (isPooled() && !isRecordIdle(ACQUIRE_TIMEOUT.dividedBy(QUIET_PERIOD)))) {
            throw name.inUseError();
        }
    }

    /**
     * Takes the lock again after the run's connection has been replaced. The run's own record shows whether another run
     * used the checkpoint in between.
     */
    public void reacquire() throws SQLException {
        connection.transaction().runInOwnTransaction(true, () -> {
            if (!connection.lock(table.lockName(), QUIET_PERIOD)) {
                throw name.inUseError();
            }
        });
    }

    public boolean isHeld() throws SQLException {
        try {
            return !connection.lock(table.lockName(), PROBE_TIMEOUT) || (isPooled() && !isRecordIdle(1));
        } finally {
            connection.unlock();
        }
    }

    /**
     * Behind a pooler, a run holds the lock only during its transactions. Between them, changes to its record show that
     * it is alive.
     */
    private boolean isRecordIdle(long looks) throws SQLException {
        CheckpointEntry seen = table.lockAndRead();
        for (int look = 0; !hasNoActiveRun(seen) && look < looks; look++) {
            new StopRequest().await(QUIET_PERIOD, connection.link().clock());
            if (!connection.lock(table.lockName(), ACQUIRE_TIMEOUT)) {
                return false;
            }
            CheckpointEntry before = seen;
            seen = table.lockAndRead();
            if (Objects.equals(seen, before)) {
                return true;
            }
        }
        return hasNoActiveRun(seen);
    }

    private static boolean hasNoActiveRun(@Nullable CheckpointEntry entry) {
        return entry == null || entry.finished() || entry.phase() == SeriesState.SeriesPhase.ENDED;
    }
}
