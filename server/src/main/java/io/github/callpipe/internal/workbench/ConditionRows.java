package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job;
import io.github.callpipe.Run;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.shared.SourceFile;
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

    static BitSet of(Work work, String condition, long mostRows) throws IOException {
        BitSet holds = new BitSet();
        try (Source file = work.rowsOrOneCall()) {
            Field number =
                    new Field(Field.claim("workbench_row", new HashSet<>(Field.names(file.fields()))), Type.BIGINT);
            Job job = Job.of(Step.reshape().keepIf(condition)).limit(mostRows);
            job = work.flags().has(Key.LOCALE) ? job.locale(work.flags().text(Key.LOCALE, "")) : job;
            job = work.flags().has(Key.DATE_FORMAT)
                    ? job.dateFormat(work.flags().text(Key.DATE_FORMAT, ""))
                    : job;
            Run run = work.plan()
                    .database()
                    .newRun(job)
                    .from(numbered(file, number))
                    .to(Sink.of(row -> holds.set(requireNonNull(row.get(number.name(), Integer.class)))))
                    .rejects(Sink.of(row -> {}));
            work.inSession(session -> run.on(session).execute());
        }
        return holds;
    }

    private static Source numbered(Source file, Field number) {
        List<Field> fields =
                Stream.concat(file.fields().stream(), Stream.of(number)).toList();
        return new SourceFile.Forwarding(file) {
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
