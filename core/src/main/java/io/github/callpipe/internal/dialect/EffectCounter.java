package io.github.callpipe.internal.dialect;

import io.github.callpipe.Effects;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Counts the rows that a dry run changes. A server's counters include work that was rolled back, so the counter is told
 * of every savepoint.
 */
public interface EffectCounter {
    /** Is called just before a savepoint is set, and returns what to run just after a rollback to that savepoint. */
    TrackedConnection.SqlRunnable beforeSavepoint() throws SQLException;

    /**
     * Is called just before the dry run is rolled back, and returns what to run just after that. The result is the
     * changes that the run had kept until then, or empty if the server does not count them.
     *
     * @param hints the hints of the steps and the hooks
     */
    TrackedConnection.SqlSupplier<Optional<Effects>> beforeRollback(RoutineHints hints) throws SQLException;
}
