package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.input.FileBackedSource;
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
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads and converts an input exactly as its run will, without making any call. */
final class InputPrescan {
    static final int PREVIEW_ROWS = 5;
    private static final int FAULTS_SHOWN = 3;

    private final WorkbenchRequest workbenchRequest;
    private final PreviewRows shown = new PreviewRows(PREVIEW_ROWS);
    private final List<String> faults = new ArrayList<>();
    private CallChecksums calls = new CallChecksums();
    private List<Field> parameters = List.of();
    private long readableRows;
    private long unreadable;
    private long rows;
    private boolean isComplete;

    /**
     * These rows have been read but belong to no call yet, because the end of a group is known only at the row after
     * it.
     */
    private final Deque<Map<String, String>> waiting = new ArrayDeque<>();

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
                Source.Derived arguments = found.arguments(found.counted(input))) {
            found.read(arguments, goesOn);
        } catch (IOException | UncheckedIOException e) {
            throw workbenchRequest.upload() == null
                    ? JobErrors.failed(Words.messageOf(e), e)
                    : workbenchRequest.upload().unreadable(e);
        }
        String condition = workbenchRequest.flags().text(JobKey.WHEN);
        if (condition != null && workbenchRequest.upload() != null && found.rows > 0) {
            BitSet holds = ConditionRows.findMatchingRows(workbenchRequest, condition, found.rows);
            CallChecksums all = found.calls;
            found.calls = all.filter(call -> holds.get(all.firstRow(call)));
        }
        return found;
    }

    private Source.Derived arguments(Source input) throws IOException {
        return workbenchRequest.inSession(session -> {
            try {
                return session.arguments(workbenchRequest.plan().job(), input, workbenchRequest.wording());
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
            List<Object> ownRows = new ArrayList<>();
            while (rows - waiting.size() < source.lastRow() && !waiting.isEmpty()) {
                ownRows.add(JsonText.of(waiting.remove()));
            }
            if (source.firstRow() >= workbenchRequest.firstRow()) {
                recordCall(call, source, ownRows);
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
    private void recordCall(InputRow call, Source.Derived source, List<Object> ownRows) {
        if (call.fault() == null) {
            readableRows += source.lastRow() - source.firstRow() + 1;
            calls.add(
                    source.firstRow(),
                    source.lastRow(),
                    CallChecksums.checksumOf(
                            workbenchRequest.target().isJob() ? ownRows.toArray() : withParameterNames(call.values())));
            shown.add(parameters, call.values());
        } else if (++unreadable <= FAULTS_SHOWN) {
            faults.add(workbenchRequest.upload() == null ? call.fault().replaceFirst("^row 1: ", "") : call.fault());
        }
    }

    /**
     * Pairs the values with the parameter names. Parameters with defaults may be omitted, so the values alone are
     * ambiguous.
     */
    private @Nullable Object[] withParameterNames(@Nullable Object[] arguments) {
        return new Object[] {Field.names(parameters), Arrays.asList(arguments)};
    }

    private Source counted(Source input) {
        List<String> names = Field.names(input.fields());
        int own = FileBackedSource.isRejectsHeader(names) ? names.indexOf("error_row") : names.size();
        return new FileBackedSource.ForwardingSource(input) {
            @Override
            public @Nullable InputRow next() throws IOException {
                InputRow row = input.next();
                rows += row == null ? 0 : 1;
                if (row != null && workbenchRequest.target().isJob()) {
                    Map<String, String> cells = new TreeMap<>();
                    IntStream.range(0, own)
                            .filter(i -> row.values()[i] != null)
                            .forEach(i ->
                                    cells.put(NameMatch.normalize(names.get(i)), ValueText.asKey(row.values()[i])));
                    waiting.add(cells);
                }
                return row;
            }

            @Override
            public void close() {}
        };
    }

    CallChecksums calls() {
        return calls;
    }

    long rowsToRun() {
        return Math.max(0, rows - (workbenchRequest.firstRow() - 1));
    }

    /** Returns how many rows do not satisfy the call's condition. */
    long rowsWithoutCall() {
        return readableRows - calls.rowCount();
    }

    boolean isComplete() {
        return isComplete;
    }

    boolean hasReadableRows() {
        return readableRows > 0;
    }

    /** Describes the rows that cannot be read, or returns null if all rows can be read. */
    @Nullable
    String describeUnreadableRows() {
        if (unreadable == 0 || workbenchRequest.upload() == null) {
            return faults.stream().findFirst().orElse(null);
        }
        return Words.count(unreadable, workbenchRequest.plan().settings().has(JobKey.PER) ? "group" : "row")
                + (isComplete ? "" : " among the first " + Words.count(rows, "row"))
                + " cannot be read:\n" + String.join("\n", faults) + (unreadable > faults.size() ? "\n…" : "");
    }

    Map<String, Object> firstCalls() {
        return shown.asJson(parameters, readableRows);
    }
}
