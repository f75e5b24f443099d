package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Presents a run as JSON for the page.
 *
 * @param activeAttempt the current attempt, or null unless the run is active in this server
 */
record RunView(RunStore.StoredWorkbenchRun run, @Nullable Attempt activeAttempt) {
    private static final int ROWS_SHOWN = 200;

    /**
     * Returns null while the attempt is active, because an attempt records its outcome shortly before it releases the
     * run.
     */
    private @Nullable AttemptOutcome finalOutcome() {
        return activeAttempt == null ? run.state().lastOutcome : null;
    }

    /** Returns the summary for the list of runs. */
    Map<String, @Nullable Object> brief() {
        RunState state = run.state();
        AttemptOutcome attemptOutcome = finalOutcome();
        boolean isReading =
                activeAttempt != null && activeAttempt.isReading() && state.fileName != null && !state.hasBegun;
        long sent = activeAttempt == null || activeAttempt.isReading() ? 0 : activeAttempt.progressRows();
        WorkbenchRequest.RoutineOrJob routineOrJob = WorkbenchRequest.RoutineOrJob.of(state.request);
        Map<String, @Nullable Object> json = new HashMap<>();
        json.put("id", run.folder().id());
        json.put("name", routineOrJob.name());
        json.put("kind", routineOrJob.kind());
        json.put("input", state.inputLabel);
        json.put("file", state.fileName != null);
        json.put("dry", state.isDryRun);
        json.put("time", state.createdAtMillis);
        json.put(
                "state",
                attemptOutcome != null
                        ? Words.lower(attemptOutcome.state().name())
                        : activeAttempt != null && activeAttempt.isStopping()
                                ? "stopping"
                                : isReading ? "reading" : "running");
        json.put(
                "total",
                state.hasBegun && !(attemptOutcome != null && state.mayHaveLaterCalls) ? state.totalRows : null);
        json.put(
                "rows",
                isReading
                        ? requireNonNull(activeAttempt).progressRows()
                        : Math.min(state.totalRows, state.rowsDone + sent));
        json.put(
                "counts",
                activeAttempt == null || activeAttempt.isReading()
                        ? Map.of("results", state.resultCount, "rejects", state.rejectCount)
                        : activeAttempt.counts());
        return json;
    }

    /** Returns the full view. The page treats the run as paused only once the view has a message. */
    Map<String, @Nullable Object> full() throws IOException {
        Map<String, @Nullable Object> json = brief();
        json.put("turn", run.state().attemptNumber);
        json.put("notes", activeAttempt == null ? List.copyOf(run.state().notes) : activeAttempt.notes());
        AttemptOutcome attemptOutcome = finalOutcome();
        if (attemptOutcome != null) {
            json.putAll(attemptOutcome.asJson());
            json.put("account", run.state().accountLines);
            json.put("results", firstRows("results", run.state().resultCount));
            json.put("rejects", firstRows("rejects", run.state().rejectCount));
        }
        return json;
    }

    private Map<String, Object> firstRows(String name, long count) throws IOException {
        PreviewRows shown = new PreviewRows(ROWS_SHOWN);
        try (StoredRows.StoredRowReader rows = run.folder().rows(name).read()) {
            for (int i = 0; i < ROWS_SHOWN && rows.hasNext(); i++) {
                shown.add(rows.fields(), rows.next());
            }
            return shown.asJson(rows.fields(), count);
        }
    }
}
