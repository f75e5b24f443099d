package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job;
import io.github.callpipe.Run;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a file that satisfy a call's condition. The page's conditions depend only on the row, so they can
 * be evaluated before the run.
 */
final class ConditionRows {
    private ConditionRows() {}

    static BitSet findMatchingRows(WorkbenchRequest workbenchRequest, String condition, long mostRows)
            throws IOException {
        BitSet holds = new BitSet();
        try (Source file = workbenchRequest.openInputOrEmptyRow()) {
            Field number =
                    new Field(Field.claim("workbench_row", new HashSet<>(Field.names(file.fields()))), Type.BIGINT);
            Job job = Job.of(Step.reshape().keepIf(condition)).limit(mostRows);
            job = workbenchRequest.flags().has(JobKey.LOCALE)
                    ? job.locale(workbenchRequest.flags().text(JobKey.LOCALE, ""))
                    : job;
            job = workbenchRequest.flags().has(JobKey.DATE_FORMAT)
                    ? job.dateFormat(workbenchRequest.flags().text(JobKey.DATE_FORMAT, ""))
                    : job;
            Run run = workbenchRequest
                    .plan()
                    .database()
                    .newRun(job)
                    .from(numbered(file, number))
                    .to(Sink.of(row -> holds.set(requireNonNull(row.get(number.name(), Integer.class)))))
                    .rejects(Sink.of(row -> {}));
            workbenchRequest.inSession(session -> run.on(session).execute());
        }
        return holds;
    }

    private static Source numbered(Source file, Field number) {
        List<Field> fields =
                Stream.concat(file.fields().stream(), Stream.of(number)).toList();
        return new FileBackedSource.ForwardingSource(file) {
            private long rows;

            @Override
            public List<Field> fields() {
                return fields;
            }

            @Override
            public @Nullable InputRow next() throws IOException {
                InputRow row = file.next();
                if (row == null) {
                    return null;
                }
                @Nullable Object[] values = Arrays.copyOf(row.values(), fields.size());
                values[values.length - 1] = ++rows;
                return new InputRow(values, row.fault(), row.raw());
            }
        };
    }
}
