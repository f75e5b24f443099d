package io.github.callpipe.internal.journal;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.journal.entry.JournalFormat;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.marks.ProgressMarks;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Encodes the outcomes of a unit's rows as journal records. */
final class OutcomeRecordEncoder {
    private final ProgressMarks progressMarks;
    private final List<String> inputNames;
    private final boolean keepsOutput;

    OutcomeRecordEncoder(ProgressMarks progressMarks, CheckpointStore.RunStart runStart) {
        this.progressMarks = progressMarks;
        this.inputNames = runStart.format().inputNames();
        this.keepsOutput = runStart.keepsOutput();
    }

    /** Returns the record that holds the field names for the records that follow it. */
    @Nullable
    Object[] fieldNamesRecord(List<String> outputNames) {
        return JournalFormat.fieldNamesRecord(outputNames, inputNames);
    }

    /** Returns a mark with everything that is needed to build the row's reject. */
    RowFingerprint markWithValues(WorkRow row) {
        return progressMarks.markOf(row, true);
    }

    /**
     * Encodes the unit's outcomes. A reject that may prove to be the job's fault is left out, so that its row will run
     * again.
     *
     * @param isRecorded tests whether a row already has a record
     */
    void write(
            UnitOfWork unit,
            OutputFields shape,
            Predicate<WorkRow> isRecorded,
            JournalFormat.EntryConsumer entryConsumer)
            throws SQLException {
        JournalFormat.RecordPacker records = new JournalFormat.RecordPacker(entryConsumer);
        records.add(fieldNamesRecord(Field.names(shape.fields())));
        Iterator<@Nullable Object[]> output = unit.output.iterator();
        unit.visitOutcomes(new UnitOfWork.RowOutcomeVisitor() {
            @Override
            public void failed(WorkRow row, Failure failure) throws SQLException {
                if (!isRecorded.test(row) && !unit.suspectRejects.contains(row.number())) {
                    records.add(JournalFormat.failureRecord(markWithValues(row), failure));
                }
            }

            @Override
            public void succeeded(WorkRow row, long outputRows, RowSuccess success) throws SQLException {
                boolean isNew = !isRecorded.test(row);
                if (isNew) {
                    records.addSuccess(
                            progressMarks.markOf(row, !success.gaveResult()), keepsOutput ? outputRows : 0, success);
                }
                for (long i = 0; i < outputRows; i++) {
                    @Nullable Object[] values = output.next();
                    if (isNew && keepsOutput) {
                        records.add(shape.padToCurrentFields(values));
                    }
                }
            }
        });
        records.flush();
    }
}
