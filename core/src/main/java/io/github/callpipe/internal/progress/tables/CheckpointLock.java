package io.github.callpipe.internal.progress.tables;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.Series;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Ensures that only one run at a time uses a checkpoint. */
public record CheckpointLock(JobConnection connection, CheckpointTable table, CheckpointName name) {
    /** This timeout is long enough for a server to notice that the run which holds the lock was killed. */
    private static final Duration WAIT = Duration.ofSeconds(5);

    /** This timeout is for merely checking whether a run holds the lock. */
    private static final Duration GLANCE = Duration.ofMillis(100);

    /** This period is several times the heartbeat interval of a waiting run. */
    private static final Duration STILL = Duration.ofSeconds(1);

    public boolean isPooled() {
        return connection.link().pooler() != null;
    }

    public void take() throws SQLException {
        if (!connection.lock(table.identity(), WAIT) || (isPooled() && !staysStill(WAIT.dividedBy(STILL)))) {
            throw name.inUse();
        }
    }

    /**
     * Takes the lock again after the run's connection has been replaced. The run's own record shows whether another run
     * used the checkpoint in between.
     */
    public void takeAgain() throws SQLException {
        connection.transaction().alone(true, () -> {
            if (!connection.lock(table.identity(), STILL)) {
                throw name.inUse();
            }
        });
    }

    public boolean isHeld() throws SQLException {
        try {
            return !connection.lock(table.identity(), GLANCE) || (isPooled() && !staysStill(1));
        } finally {
            connection.unlock();
        }
    }

    /**
     * Behind a pooler, a run holds the lock only during its transactions. Between them, changes to its record show that
     * it is alive.
     */
    private boolean staysStill(long looks) throws SQLException {
        CheckpointEntry seen = table.read();
        for (int look = 0; !isAtRest(seen) && look < looks; look++) {
            new StopRequest().await(STILL, connection.link().clock());
            if (!connection.lock(table.identity(), WAIT)) {
                return false;
            }
            CheckpointEntry before = seen;
            seen = table.read();
            if (Objects.equals(seen, before)) {
                return true;
            }
        }
        return isAtRest(seen);
    }

    private static boolean isAtRest(@Nullable CheckpointEntry entry) {
        return entry == null || entry.finished() || entry.phase() == Series.Phase.ENDED;
    }
}
