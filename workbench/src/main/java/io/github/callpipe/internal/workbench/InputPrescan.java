package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Reads and converts an input exactly as its run will, without making any call. */
final class InputPrescan {
    static final int PREVIEW_ROWS = 5;
    private static final int FAULTS_SHOWN = 3;

    /** More faults are kept than shown, because the condition may turn out to be false for their rows. */
    private static final int FAULTS_KEPT = 1_000;

    private final WorkbenchRequest workbenchRequest;
    private final PreviewRows shown = new PreviewRows(PREVIEW_ROWS);
    private final SortedMap<Integer, String> faultsByRow = new TreeMap<>();
    private CallChecksums calls = new CallChecksums();
    private CallChecksums unreadable = new CallChecksums();
    private List<Field> parameters = List.of();
    private long rows;
    private long rowsWithoutCall;
    private boolean isComplete;

    private InputPrescan(WorkbenchRequest workbenchRequest) {
        this.workbenchRequest = workbenchRequest;
    }

    /**
     * Scans the input, and refuses it if it cannot be read or does not suit the routine.
     *
     * @param goesOn receives the number of rows read after each call, and returns false to stop the scan
     */
    static InputPrescan of(WorkbenchRequest workbenchRequest, LongPredicate goesOn) throws IOException {
        InputPrescan found = new InputPrescan(workbenchRequest);
        try (Source input = workbenchRequest.openInputOrEmptyRow();
                Source.Derived arguments = found.arguments(input)) {
            found.read(arguments, goesOn);
        } catch (IOException | UncheckedIOException e) {
            throw workbenchRequest.upload() == null
                    ? JobErrors.failed(Words.messageOf(e), e)
                    : workbenchRequest.upload().unreadable(e);
        }
        String condition = workbenchRequest.flags().text(JobKey.WHEN);
        if (condition != null && workbenchRequest.upload() != null && found.rows > 0) {
            found.dropRowsOutside(ConditionRows.findMatchingRows(workbenchRequest, condition, found.rows));
        }
        return found;
    }

    private void dropRowsOutside(BitSet called) {
        long before = calls.rowCount() + unreadable.rowCount();
        calls = calls.startingAt(called::get);
        unreadable = unreadable.startingAt(called::get);
        faultsByRow.keySet().removeIf(row -> !called.get(row));
        rowsWithoutCall = before - calls.rowCount() - unreadable.rowCount();
    }

    private Source.Derived arguments(Source input) throws IOException {
        return workbenchRequest.inSession(session -> {
            try {
                return session.arguments(workbenchRequest.unconditionalJob(), input, workbenchRequest.wording());
            } catch (CallpipeException e) {
                // A job's hooks, which do not run here, may make its routines.
                if (workbenchRequest.target().isJob() && e.code() == CallpipeException.Code.UNKNOWN_ROUTINE) {
                    return session.arguments(Job.of(Step.reshape()), input, workbenchRequest.wording());
                }
                throw e;
            }
        });
    }

    private void read(Source.Derived source, LongPredicate goesOn) throws IOException {
        parameters = source.fields();
        for (InputRow call = source.next(); call != null; call = source.next()) {
            rows = source.lastRow();
            if (source.firstRow() >= workbenchRequest.firstRow()) {
                recordCall(call, source);
            }
            if (!goesOn.test(rows)) {
                return;
            }
        }
        isComplete = true;
    }

    /**
     * Records a call. For a job the checksum covers the whole row, because its steps may use more of the row than the
     * calls show.
     */
    private void recordCall(InputRow call, Source.Derived source) {
        if (call.fault() == null) {
            calls.add(
                    source.firstRow(),
                    source.lastRow(),
                    CallChecksums.checksumOf(
                            workbenchRequest.target().isJob()
                                    ? source.inputRows().stream()
                                            .map(InputPrescan::comparableText)
                                            .toArray()
                                    : withParameterNames(call.values())));
            shown.add(parameters, call.values());
            return;
        }
        unreadable.add(source.firstRow(), source.lastRow(), 0);
        if (faultsByRow.size() < FAULTS_KEPT) {
            faultsByRow.put(
                    Math.toIntExact(source.firstRow()),
                    workbenchRequest.upload() == null ? call.fault().replaceFirst("^row 1: ", "") : call.fault());
        }
    }

    /**
     * Pairs the values with the parameter names. Parameters with defaults may be omitted, so the values alone are
     * ambiguous.
     */
    private @Nullable Object[] withParameterNames(@Nullable Object[] arguments) {
        return new Object[] {Field.names(parameters), Arrays.asList(arguments)};
    }

    /** Returns a text that does not depend on the order of the row's fields, or on how their names are spelled. */
    private static String comparableText(Map<String, @Nullable Object> row) {
        Map<String, String> cells = new TreeMap<>();
        row.forEach((name, value) -> {
            if (value != null) {
                cells.put(NameMatch.normalize(name), ValueText.asKey(value));
            }
        });
        return JsonText.of(cells);
    }

    CallChecksums calls() {
        return calls;
    }

    long rowsToRun() {
        return Math.max(0, rows - (workbenchRequest.firstRow() - 1));
    }

    /** Returns how many rows do not satisfy the call's condition. */
    long rowsWithoutCall() {
        return rowsWithoutCall;
    }

    boolean isComplete() {
        return isComplete;
    }

    boolean hasReadableRows() {
        return calls.size() > 0 || rowsWithoutCall > 0;
    }

    /** Describes the rows that cannot be read, or returns null if all rows can be read. */
    @Nullable
    String describeUnreadableRows() {
        List<String> faults = faultsByRow.values().stream().limit(FAULTS_SHOWN).toList();
        if (unreadable.size() == 0 || workbenchRequest.upload() == null) {
            return faults.stream().findFirst().orElse(null);
        }
        return Words.count(unreadable.size(), workbenchRequest.plan().settings().has(JobKey.PER) ? "group" : "row")
                + (isComplete ? "" : " among the first " + Words.count(rows, "row"))
                + " cannot be read:\n" + String.join("\n", faults) + (unreadable.size() > faults.size() ? "\n…" : "");
    }

    Map<String, Object> firstCalls() {
        return shown.asJson(parameters, calls.rowCount() + rowsWithoutCall);
    }
}
