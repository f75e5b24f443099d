package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.value.JsonText;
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

    final JsonObjectView request;
    final long createdAtMillis;

    /** The page may have asked for a dry run, or the file of a served job. */
    final boolean isDryRun;

    /** This is null for a single call from the form. */
    final @Nullable String fileName;

    /** This is a short description of the input, for display. */
    String inputLabel = "";

    /** Requests name the attempt that they refer to, so that a duplicate or late request does nothing. */
    long attemptNumber;

    /** This is null while an attempt is running, and after the server was killed. */
    @Nullable
    AttemptOutcome lastOutcome;

    final Set<String> notes = new LinkedHashSet<>();
    /** These lines are the account of the last attempt that ran rows, which covers the earlier attempts too. */
    List<String> accountLines = List.of();

    boolean rejectsFailingRows;

    /**
     * This identifies the overload or job that the run calls. It is empty for a run that changes nothing, and null
     * until the input has been read.
     */
    @Nullable
    String targetId;

    /** This is the number of rows to run, including the rows that get no call because their condition is false. */
    long totalRows;

    long rowsWithoutCall;

    /** The run skips these row ranges, because earlier runs have already made their calls. */
    String skippedRowRanges = "";

    /**
     * The user was last warned about these attempts of other runs. The next field holds the attempts that the user has
     * accepted.
     */
    Set<String> warnedAttemptIds = Set.of();

    Set<String> acceptedAttemptIds = Set.of();
    boolean hasBegun;

    /**
     * The outcome of every row up to this one is known. The next field says whether later calls may have been made too.
     */
    long lastKnownRow;

    boolean mayHaveLaterCalls;
    long rowsDone;
    long resultCount;
    long rejectCount;

    RunState(JsonObjectView request, long createdAtMillis, boolean isDryRun, @Nullable String fileName) {
        this.isDryRun = isDryRun;
        this.request = request;
        this.createdAtMillis = createdAtMillis;
        this.fileName = fileName;
    }

    /** Returns how many rows in the range the run does not skip. Both ends are included. */
    long rowsToRunBetween(long first, long last) {
        long skipped = CallChecksums.parseRowRanges(skippedRowRanges).stream()
                .filter(row -> row >= first && row <= last)
                .count();
        return Math.min(totalRows, Math.max(0, last - first + 1 - skipped));
    }

    String asJson() {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("format_version", FORMAT_VERSION);
        json.put("request", request.members());
        json.put("time", createdAtMillis);
        json.put("dry_run", isDryRun);
        json.put("file_name", fileName);
        json.put("input", inputLabel);
        json.put("turn", attemptNumber);
        json.put("pause", lastOutcome == null ? null : lastOutcome.asJson());
        json.put("notes", List.copyOf(notes));
        json.put("account", accountLines);
        json.put("takes_rejects", rejectsFailingRows);
        json.put("routine", targetId);
        json.put("total", totalRows);
        json.put("without_call", rowsWithoutCall);
        json.put("skipped", skippedRowRanges);
        json.put("told", List.copyOf(warnedAttemptIds));
        json.put("accepted", List.copyOf(acceptedAttemptIds));
        json.put("has_begun", hasBegun);
        json.put("through", lastKnownRow);
        json.put("may_be_further", mayHaveLaterCalls);
        json.put("rows_done", rowsDone);
        json.put("results", resultCount);
        json.put("rejects", rejectCount);
        return JsonText.of(json);
    }

    static RunState of(String text) throws IOException {
        JsonObjectView json = JsonObjectView.of(JsonText.parse(text));
        if (json.number("format_version") != FORMAT_VERSION) {
            throw new IOException("a run was recorded by a newer release of Callpipe");
        }
        RunState state =
                new RunState(json.object("request"), json.number("time"), json.isOn("dry_run"), json.text("file_name"));
        state.inputLabel = requireNonNull(json.text("input"));
        state.attemptNumber = json.number("turn");
        state.lastOutcome = json.members().get("pause") == null ? null : AttemptOutcome.of(json.object("pause"));
        state.notes.addAll(json.texts("notes"));
        state.accountLines = json.texts("account");
        state.rejectsFailingRows = json.isOn("takes_rejects");
        state.targetId = json.text("routine");
        state.totalRows = json.number("total");
        state.rowsWithoutCall = json.number("without_call");
        state.skippedRowRanges = requireNonNull(json.text("skipped"));
        state.warnedAttemptIds = Set.copyOf(json.texts("told"));
        state.acceptedAttemptIds = Set.copyOf(json.texts("accepted"));
        state.hasBegun = json.isOn("has_begun");
        state.lastKnownRow = json.number("through");
        state.mayHaveLaterCalls = json.isOn("may_be_further");
        state.rowsDone = json.number("rows_done");
        state.resultCount = json.number("results");
        state.rejectCount = json.number("rejects");
        return state;
    }
}
