package io.github.callpipe.internal.execution;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.message.JobErrors;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Prevents a run from calling a routine with a plan that was made for an earlier definition of the routine. */
record RoutineChangeCheck(Map<String, CatalogReader.RoutineVersion> stamps, JobConnection connection) {
    /** Attaches the check to the round trips of the calls if possible, and otherwise checks now. */
    void begin(RunMode mode) throws SQLException {
        List<String> guards = stamps.values().stream()
                .map(CatalogReader.RoutineVersion::guardSql)
                .filter(Objects::nonNull)
                .toList();
        boolean guarded = !stamps.isEmpty()
                && guards.size() == stamps.size()
                && mode != RunMode.AUTO_COMMIT
                && mode != RunMode.ROUTINE_COMMITS
                && connection.dialect().connections().setCallGuards(connection.link(), guards);
        if (!guarded) {
            refuseIfChanged();
        }
    }

    /**
     * Throws if a routine has changed, since a stale plan may be the only reason why the run was refused or failed.
     * Call this only if the run has left no work behind.
     */
    void throwIfFailureIsFromChange() {
        try {
            refuseIfChanged();
        } catch (SQLException e) { // The run's own error is more informative.
        }
    }

    private void refuseIfChanged() throws SQLException {
        for (Map.Entry<String, CatalogReader.RoutineVersion> stamp : stamps.entrySet()) {
            if (!connection
                    .dialect()
                    .catalog(connection.link())
                    .routineVersion(stamp.getKey())
                    .equals(stamp.getValue())) {
                throw JobErrors.of(
                        CallpipeException.Code.ROUTINE_CHANGED,
                        "Routine " + stamp.getKey() + " has changed since the job was prepared. Prepare it again.");
            }
        }
    }
}
