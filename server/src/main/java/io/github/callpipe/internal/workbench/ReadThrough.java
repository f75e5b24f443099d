package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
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
final class ReadThrough {
    static final int SHOWN = 5;
    private static final int FAULTS_SHOWN = 3;

    private final Work work;
    private final ShownRows shown = new ShownRows(SHOWN);
    private final List<String> faults = new ArrayList<>();
    private CallList calls = new CallList();
    private List<Field> parameters = List.of();
    private long readableRows;
    private long unreadable;
    private long rows;
    private boolean isWhole;

    /**
     * These rows have been read but belong to no call yet, because the end of a group is known only at the row after
     * it.
     */
    private final Deque<Map<String, String>> waiting = new ArrayDeque<>();

    private ReadThrough(Work work) {
        this.work = work;
    }

    /**
     * Scans the input, and refuses it if it cannot be read or does not suit the routine.
     *
     * @param goesOn receives the number of rows read after each call, and returns false to stop the scan
     */
    static ReadThrough of(Work work, LongPredicate goesOn) throws IOException {
        ReadThrough found = new ReadThrough(work);
        try (Source input = work.rowsOrOneCall();
                Source.Derived arguments = found.arguments(found.counted(input))) {
            found.read(arguments, goesOn);
        } catch (IOException | UncheckedIOException e) {
            throw work.upload() == null
                    ? Problem.failed(Words.cause(e), e)
                    : work.upload().unreadable(e);
        }
        String condition = work.flags().text(Key.WHEN);
        if (condition != null && work.upload() != null && found.rows > 0) {
            BitSet holds = ConditionRows.of(work, condition, found.rows);
            CallList all = found.calls;
            found.calls = all.only(call -> holds.get(all.firstRow(call)));
        }
        return found;
    }

    private Source.Derived arguments(Source input) throws IOException {
        return work.inSession(session -> {
            try {
                return session.arguments(work.plan().job(), input, work.wording());
            } catch (CallpipeException e) {
                // A job's hooks, which do not run here, may make its routines.
                if (work.target().isJob() && e.code() == CallpipeException.Code.UNKNOWN_ROUTINE) {
                    return session.arguments(Job.of(Step.reshape()), input, work.wording());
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
            if (source.firstRow() >= work.firstRow()) {
                take(call, source, ownRows);
            }
            if (!goesOn.test(rows)) {
                return;
            }
        }
        isWhole = true;
    }

    /**
     * Records a call. For a job the checksum covers the whole row, because its steps may use more of the row than the
     * calls show.
     */
    private void take(InputRow call, Source.Derived source, List<Object> ownRows) {
        if (call.fault() == null) {
            readableRows += source.lastRow() - source.firstRow() + 1;
            calls.add(
                    source.firstRow(),
                    source.lastRow(),
                    CallList.checksumOf(work.target().isJob() ? ownRows.toArray() : named(call.values())));
            shown.add(parameters, call.values());
        } else if (++unreadable <= FAULTS_SHOWN) {
            faults.add(work.upload() == null ? call.fault().replaceFirst("^row 1: ", "") : call.fault());
        }
    }

    /**
     * Pairs the values with the parameter names. Parameters with defaults may be omitted, so the values alone are
     * ambiguous.
     */
    private @Nullable Object[] named(@Nullable Object[] arguments) {
        return new Object[] {Field.names(parameters), Arrays.asList(arguments)};
    }

    private Source counted(Source input) {
        List<String> names = Field.names(input.fields());
        int own = SourceFile.areRejects(names) ? names.indexOf("error_row") : names.size();
        return new SourceFile.Forwarding(input) {
            @Override
            public @Nullable InputRow next() throws IOException {
                InputRow row = input.next();
                rows += row == null ? 0 : 1;
                if (row != null && work.target().isJob()) {
                    Map<String, String> cells = new TreeMap<>();
                    IntStream.range(0, own)
                            .filter(i -> row.values()[i] != null)
                            .forEach(
                                    i -> cells.put(NameMatch.plainest(names.get(i)), ValueText.asKey(row.values()[i])));
                    waiting.add(cells);
                }
                return row;
            }

            @Override
            public void close() {}
        };
    }

    CallList calls() {
        return calls;
    }

    long rowsToRun() {
        return Math.max(0, rows - (work.firstRow() - 1));
    }

    /** Returns how many rows do not satisfy the call's condition. */
    long rowsWithoutCall() {
        return readableRows - calls.rows();
    }

    boolean isWhole() {
        return isWhole;
    }

    boolean hasReadableRows() {
        return readableRows > 0;
    }

    /** Describes the rows that cannot be read, or returns null if all rows can be read. */
    @Nullable
    String trouble() {
        if (unreadable == 0 || work.upload() == null) {
            return faults.stream().findFirst().orElse(null);
        }
        return Words.count(unreadable, work.plan().settings().has(Key.PER) ? "group" : "row")
                + (isWhole ? "" : " among the first " + Words.count(rows, "row"))
                + " cannot be read:\n" + String.join("\n", faults) + (unreadable > faults.size() ? "\n…" : "");
    }

    Map<String, Object> firstCalls() {
        return shown.asJson(parameters, readableRows);
    }
}
