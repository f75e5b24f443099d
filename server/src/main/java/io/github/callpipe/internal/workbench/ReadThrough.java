package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Reads a file as its run will, and calls nothing. */
final class ReadThrough {
    static final int SHOWN = 5;
    private static final int FAULTS_SHOWN = 3;

    private final ShownRows shown = new ShownRows(SHOWN);
    private final Sample sample = new Sample();
    private final List<String> faults = new ArrayList<>();
    private List<Field> parameters = List.of();
    private long calls;
    private long unreadable;
    private long rows;
    private boolean isWhole;

    /** The place of error_row in a file of rejects, or -1. */
    private int errorRow = -1;

    private @Nullable Object[] lastRow = {};

    private ReadThrough() {}

    /**
     * Refuses a file that cannot be read, or does not suit the routine.
     *
     * @param goesOn is asked after each call, with the number of rows read
     */
    static ReadThrough of(Work work, LongPredicate goesOn) throws IOException {
        Upload upload = requireNonNull(work.upload());
        ReadThrough found = new ReadThrough();
        try (SourceFile file = upload.rows(work.plan().settings(), Notes.NONE);
                Source calls = calls(work, found.counted(file))) {
            found.read(calls, goesOn);
        } catch (IOException | UncheckedIOException e) {
            throw upload.unreadable(e);
        }
        return found;
    }

    private static Source calls(Work work, Source rows) throws IOException {
        try {
            return work.inSession(session -> session.arguments(work.plan().job(), rows, work.wording()));
        } catch (CallpipeException e) {
            // A job's hooks, which do not run here, may make its routines.
            if (work.target().isJob() && e.code() == CallpipeException.Code.UNKNOWN_ROUTINE) {
                return rows;
            }
            throw e;
        }
    }

    private void read(Source source, LongPredicate goesOn) throws IOException {
        parameters = source.fields();
        for (InputRow call = source.next(); call != null; call = source.next()) {
            if (call.fault() == null) {
                calls++;
                sample.add(identity(call));
                shown.add(parameters, call.values());
            } else if (++unreadable <= FAULTS_SHOWN) {
                faults.add(call.fault());
            }
            if (!goesOn.test(rows)) {
                return;
            }
        }
        isWhole = true;
    }

    /** A reject that is fed back is meant to be tried again, so it is not the call that it came from. */
    private @Nullable Object[] identity(InputRow call) {
        // A job's calls may take nothing straight from the file.
        @Nullable Object[] values = parameters.isEmpty() ? lastRow : call.values();
        if (errorRow < 0) {
            return values;
        }
        @Nullable Object[] marked = Arrays.copyOf(values, values.length + 1);
        marked[values.length] = String.valueOf(lastRow[errorRow]);
        return marked;
    }

    private Source counted(SourceFile file) {
        List<String> names = Field.names(file.fields());
        errorRow = SourceFile.areRejects(names) ? names.indexOf("error_row") : -1;
        return new SourceFile.Forwarding(file) {
            @Override
            public @Nullable InputRow next() throws IOException {
                InputRow row = file.next();
                if (row != null) {
                    rows++;
                    lastRow = row.values();
                }
                return row;
            }

            @Override
            public void close() {}
        };
    }

    long rows() {
        return rows;
    }

    Sample sample() {
        return sample;
    }

    boolean isWhole() {
        return isWhole;
    }

    boolean hasCalls() {
        return calls > 0;
    }

    /** What cannot be read, in words; null if all can. */
    @Nullable
    String trouble() {
        if (unreadable == 0) {
            return null;
        }
        return Words.count(unreadable, calls + unreadable < rows - 1 ? "group" : "row")
                + (isWhole ? "" : " among the first " + Words.count(rows, "row"))
                + " cannot be read:\n" + String.join("\n", faults) + (unreadable > faults.size() ? "\n…" : "");
    }

    Map<String, Object> firstCalls() {
        return shown.asJson(parameters, calls);
    }
}
