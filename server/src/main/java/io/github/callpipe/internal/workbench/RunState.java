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

/** The persistent state of a run, as stored in its folder. Only the holder of the run's lock may change it. */
final class RunState {
    private static final long FORMAT_VERSION = 1;

    final Asked request;
    final long time;

    /** This is null for a single call from the form. */
    final @Nullable String fileName;

    /** This is a short description of the input, for display. */
    String input = "";

    /** Requests name the attempt that they refer to, so that a duplicate or late request does nothing. */
    long turn;

    /** This is null while an attempt is running, and after the server was killed. */
    @Nullable
    Pause pause;

    final Set<String> notes = new LinkedHashSet<>();
    boolean setsAside;

    /**
     * This identifies the overload or job that the run calls. It is empty for a run that changes nothing, and null
     * until the input has been read.
     */
    @Nullable
    String routine;

    /** This is the number of rows to run, including the rows that get no call because their condition is false. */
    long total;

    long withoutCall;

    /** The run skips these row ranges, because earlier runs have already made their calls. */
    String skipped = "";

    /**
     * The user was last warned about these attempts of other runs. The next field holds the attempts that the user has
     * accepted.
     */
    Set<String> told = Set.of();

    Set<String> accepted = Set.of();
    boolean hasBegun;

    /**
     * The outcome of every row up to this one is known. The next field says whether later calls may have been made too.
     */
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
