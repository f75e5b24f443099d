package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Presents a run as JSON for the page.
 *
 * @param turn the current attempt, or null unless the run is active in this server
 */
record RunView(RunStore.Entry run, @Nullable Turn turn) {
    private static final int ROWS_SHOWN = 200;

    /**
     * Returns null while the attempt is active, because an attempt records its outcome shortly before it releases the
     * run.
     */
    private @Nullable Pause pause() {
        return turn == null ? run.state().pause : null;
    }

    /** Returns the summary for the list of runs. */
    Map<String, @Nullable Object> brief() {
        RunState state = run.state();
        Pause pause = pause();
        boolean isReading = turn != null && turn.isReading() && state.fileName != null && !state.hasBegun;
        long sent = turn == null || turn.isReading() ? 0 : turn.rows();
        Work.Target target = Work.Target.of(state.request);
        Map<String, @Nullable Object> json = new HashMap<>();
        json.put("id", run.folder().id());
        json.put("name", target.name());
        json.put("kind", target.kind());
        json.put("input", state.input);
        json.put("file", state.fileName != null);
        json.put("dry", state.isDry());
        json.put("time", state.time);
        json.put(
                "state",
                pause != null
                        ? Words.lower(pause.state().name())
                        : turn != null && turn.isStopping() ? "stopping" : isReading ? "reading" : "running");
        json.put("total", state.hasBegun && !(pause != null && state.mayBeFurther) ? state.total : null);
        json.put("rows", isReading ? requireNonNull(turn).rows() : Math.min(state.total, state.rowsDone + sent));
        json.put(
                "counts",
                turn == null || turn.isReading()
                        ? Map.of("results", state.results, "rejects", state.rejects)
                        : turn.counts());
        return json;
    }

    /** Returns the full view. The page treats the run as paused only once the view has a message. */
    Map<String, @Nullable Object> full() throws IOException {
        Map<String, @Nullable Object> json = brief();
        json.put("turn", run.state().turn);
        json.put("notes", turn == null ? List.copyOf(run.state().notes) : turn.notes());
        Pause pause = pause();
        if (pause != null) {
            json.putAll(pause.asJson());
            json.put("results", firstRows("results", run.state().results));
            json.put("rejects", firstRows("rejects", run.state().rejects));
        }
        return json;
    }

    private Map<String, Object> firstRows(String name, long count) throws IOException {
        ShownRows shown = new ShownRows(ROWS_SHOWN);
        try (StoredRows.Reader rows = run.folder().rows(name).read()) {
            for (int i = 0; i < ROWS_SHOWN && rows.hasNext(); i++) {
                shown.add(rows.fields(), rows.next());
            }
            return shown.asJson(rows.fields(), count);
        }
    }
}
