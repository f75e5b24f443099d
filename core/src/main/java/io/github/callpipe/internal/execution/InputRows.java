package io.github.callpipe.internal.execution;

import io.github.callpipe.internal.engine.NumberedRows;
import io.github.callpipe.internal.engine.RejectsFileRows;
import io.github.callpipe.internal.engine.group.GroupedRows;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.journal.CheckpointRequest;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns a source's rows into the rows that a job takes: numbered, without the error fields of rejects, and grouped. */
record InputRows(RunRequest request, JobSpec job) {
    /**
     * Numbers the rows and removes the error fields.
     *
     * @param spelt the field names of an earlier run
     */
    NumberedRows numbered(Source source, RowLocations rowLocations, List<String> spelt, NoteListener noteListener) {
        return RejectsFileRows.wrapIfRejects(
                NumberedRows.of(source, rowLocations, spelt), request.hasRejects(), noteListener);
    }

    /**
     * A file or a list is read completely first. Any other source may be endless, or as costly to read as the run
     * itself.
     */
    NumberedRows grouped(NumberedRows rows, Source source) throws IOException {
        if (job.groupByFields().isEmpty() || source.isBlank()) {
            return rows;
        }
        boolean isAtHand =
                !source.isPipe() && !(source instanceof QuerySource) && (source.readsAhead() || source.progress() >= 0);
        return isAtHand ? new GroupedRows(rows, job).readAllUpFront(request.stop()) : new GroupedRows(rows, job);
    }

    /** Returns the files that identify an unnamed checkpoint, or null. */
    CheckpointRequest.@Nullable RereadableInput files() {
        RunRequest.ReopenableFiles reopenableFiles = request.files();
        return reopenableFiles == null
                ? null
                : new CheckpointRequest.RereadableInput(
                        reopenableFiles.path(),
                        reopenableFiles.localFolder(),
                        reader -> reread(reopenableFiles, reader));
    }

    private void reread(RunRequest.ReopenableFiles reopenableFiles, Consumer<WorkRow> reader) throws IOException {
        try (Source source = reopenableFiles.reopen().get();
                NumberedRows rows =
                        grouped(numbered(source, RowLocations.of(source), List.of(), NoteListener.NONE), source)) {
            for (WorkRow row = rows.next();
                    row != null && row.number() <= job.range().last();
                    row = rows.next()) {
                if (request.stop().isRequested()) {
                    throw new InterruptedIOException("the run was stopped");
                } else if (job.range().includes(row.number())) {
                    reader.accept(row);
                }
            }
        }
    }
}
