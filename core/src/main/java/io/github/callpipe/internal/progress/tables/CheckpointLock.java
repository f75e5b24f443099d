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

/** Keeps a checkpoint to one run at a time. */
public record CheckpointLock(JobConnection connection, CheckpointTable table, CheckpointName name) {
    /** Long enough for a server to notice that the run which holds the name was killed. */
    private static final Duration WAIT = Duration.ofSeconds(5);

    /** For one who only asks whether a run holds it. */
    private static final Duration GLANCE = Duration.ofMillis(100);

    /** Several times the interval of a waiting run's pulse. */
    private static final Duration STILL = Duration.ofSeconds(1);

    public boolean isPooled() {
        return connection.link().pooler() != null;
    }

    public void take() throws SQLException {
        if (!connection.lock(table.identity(), WAIT) || (isPooled() && !staysStill(WAIT.dividedBy(STILL)))) {
            throw name.inUse();
        }
    }

    /** For a run whose connection has been replaced. Its own record tells whether another came between. */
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

    /** Behind a pooler a run holds the lock only during its transactions. Between them, its record shows that it lives. */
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
