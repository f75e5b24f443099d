package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.shared.JsonText;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All that is known of a run, as its folder keeps it. Only whoever holds the run's lock changes it. */
final class RunState {
    private static final long FORMAT_VERSION = 1;

    final Asked request;
    final long time;

    /** Null for one call from the form. */
    final @Nullable String fileName;

    /** A few words for the input. */
    String input = "";

    /** Requests name the turn that they mean, so that one which comes twice or late does nothing. */
    long turn;

    /** Null while a turn is under way, and after a kill. */
    @Nullable
    Pause pause;

    final Set<String> notes = new LinkedHashSet<>();
    boolean setsAside;

    /** The overload or the job that its calls go to; empty for work that leaves nothing behind, and null until the input has been read. */
    @Nullable
    String routine;

    /** How many rows it is to run, and for how many of them its condition makes no call. */
    long total;

    long withoutCall;

    /** The rows that it leaves out, because earlier runs have made their calls. */
    String skipped = "";

    /** The turns of other runs that the user has last been told of, and those that the user has answered for. */
    Set<String> told = Set.of();

    Set<String> accepted = Set.of();
    boolean hasBegun;

    /** Up to which row every outcome is known, and whether calls past that may have been made too. */
    long through;

    boolean mayBeFurther;
    long rowsDone;
    long results;
    long rejects;

    RunState(Asked request, long time, @Nullable String fileName) {
        this.request = request;
        this.time = time;
        this.fileName = fileName;
    }

    boolean isDry() {
        return request.isOn("dry-run");
    }

    String asJson() {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("format_version", FORMAT_VERSION);
        json.put("request", request.members());
        json.put("time", time);
        json.put("file_name", fileName);
        json.put("input", input);
        json.put("turn", turn);
        json.put("pause", pause == null ? null : pause.asJson());
        json.put("notes", List.copyOf(notes));
        json.put("takes_rejects", setsAside);
        json.put("routine", routine);
        json.put("total", total);
        json.put("without_call", withoutCall);
        json.put("skipped", skipped);
        json.put("told", List.copyOf(told));
        json.put("accepted", List.copyOf(accepted));
        json.put("has_begun", hasBegun);
        json.put("through", through);
        json.put("may_be_further", mayBeFurther);
        json.put("rows_done", rowsDone);
        json.put("results", results);
        json.put("rejects", rejects);
        return JsonText.of(json);
    }

    static RunState of(String text) throws IOException {
        Asked json = Asked.of(JsonText.parse(text));
        if (json.number("format_version") != FORMAT_VERSION) {
            throw new IOException("a run was recorded by a newer release of Callpipe");
        }
        RunState state = new RunState(json.object("request"), json.number("time"), json.text("file_name"));
        state.input = requireNonNull(json.text("input"));
        state.turn = json.number("turn");
        state.pause = json.members().get("pause") == null ? null : Pause.of(json.object("pause"));
        state.notes.addAll(json.texts("notes"));
        state.setsAside = json.isOn("takes_rejects");
        state.routine = json.text("routine");
        state.total = json.number("total");
        state.withoutCall = json.number("without_call");
        state.skipped = requireNonNull(json.text("skipped"));
        state.told = Set.copyOf(json.texts("told"));
        state.accepted = Set.copyOf(json.texts("accepted"));
        state.hasBegun = json.isOn("has_begun");
        state.through = json.number("through");
        state.mayBeFurther = json.isOn("may_be_further");
        state.rowsDone = json.number("rows_done");
        state.results = json.number("results");
        state.rejects = json.number("rejects");
        return state;
    }
}
