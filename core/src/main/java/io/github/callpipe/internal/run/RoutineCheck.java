package io.github.callpipe.internal.run;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.shared.Problem;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Keeps a run from calling a routine with a plan that was made for an earlier form of it. */
record RoutineCheck(Map<String, CatalogReader.Stamp> stamps, JobConnection connection) {
    /** Leaves the check to the round trips of the calls where it can, and else makes it now. */
    void begin(RunMode mode) throws SQLException {
        List<String> guards = stamps.values().stream()
                .map(CatalogReader.Stamp::guard)
                .filter(Objects::nonNull)
                .toList();
        boolean guarded = !stamps.isEmpty()
                && guards.size() == stamps.size()
                && mode != RunMode.AUTO_COMMIT
                && mode != RunMode.ROUTINE_COMMITS
                && connection.dialect().connections().guard(connection.link(), guards);
        if (!guarded) {
            refuseIfChanged();
        }
    }

    /** A run that was refused or failed may have been so only for the old plan. For when it has left nothing behind. */
    void explainFailure() {
        try {
            refuseIfChanged();
        } catch (SQLException e) { // The run's own error says more.
        }
    }

    private void refuseIfChanged() throws SQLException {
        for (Map.Entry<String, CatalogReader.Stamp> stamp : stamps.entrySet()) {
            if (!connection
                    .dialect()
                    .catalog(connection.link())
                    .stamp(stamp.getKey())
                    .equals(stamp.getValue())) {
                throw Problem.of(
                        CallpipeException.Code.ROUTINE_CHANGED,
                        "Routine " + stamp.getKey() + " has changed since the job was prepared. Prepare it again.");
            }
        }
    }
}
