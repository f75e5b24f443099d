package io.github.callpipe.internal.progress;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.progress.entry.JournalFormat;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.marks.Marks;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Encodes the outcomes of a unit's rows as journal records. */
final class OutcomeRecords {
    private final Marks marks;
    private final List<String> inputNames;
    private final boolean keepsOutput;

    OutcomeRecords(Marks marks, CheckpointStore.Start start) {
        this.marks = marks;
        this.inputNames = start.format().inputNames();
        this.keepsOutput = start.keepsOutput();
    }

    /** Returns the record that holds the field names for the records that follow it. */
    @Nullable
    Object[] names(List<String> outputNames) {
        return JournalFormat.names(outputNames, inputNames);
    }

    /** Returns a mark with everything that is needed to build the row's reject. */
    RowMark markWithValues(Input row) {
        return marks.mark(row, true);
    }

    /**
     * Encodes the unit's outcomes. A reject that may prove to be the job's fault is left out, so that its row will run
     * again.
     *
     * @param isRecorded tests whether a row already has a record
     */
    void write(UnitOfWork unit, OutputFields shape, Predicate<Input> isRecorded, JournalFormat.Pieces pieces)
            throws SQLException {
        JournalFormat.Packer records = new JournalFormat.Packer(pieces);
        records.add(names(Field.names(shape.fields())));
        Iterator<@Nullable Object[]> output = unit.output.iterator();
        unit.outcomes(new UnitOfWork.Reader() {
            @Override
            public void failed(Input row, Failure failure) throws SQLException {
                if (!isRecorded.test(row) && !unit.suspects.contains(row.number())) {
                    records.add(JournalFormat.failed(markWithValues(row), failure));
                }
            }

            @Override
            public void succeeded(Input row, long outputRows, boolean gaveNone) throws SQLException {
                boolean isNew = !isRecorded.test(row);
                if (isNew) {
                    records.addDone(marks.mark(row, gaveNone), keepsOutput ? outputRows : 0, gaveNone);
                }
                for (long i = 0; i < outputRows; i++) {
                    @Nullable Object[] values = output.next();
                    if (isNew && keepsOutput) {
                        records.add(shape.complete(values));
                    }
                }
            }
        });
        records.finish();
    }
}
