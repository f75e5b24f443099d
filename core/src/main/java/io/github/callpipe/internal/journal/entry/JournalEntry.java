package io.github.callpipe.internal.journal.entry;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowBoundary;
import io.github.callpipe.internal.dialect.UnconfirmedBatchException;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * The journal's entry for one row.
 *
 * @param record the record, as {@link JournalFormat} describes it
 * @param payloadRecords the row's output rows, or the pieces of its report
 */
public record JournalEntry(
        RowFingerprint mark,
        List<String> outputNames,
        List<String> inputNames,
        @Nullable Object[] record,
        Spool payloadRecords) {
    private static final Failure INTERRUPTED_CALL = notRolledBackFailure(
            "the call was under way when the run or its connection ended, and may have committed some of its work");
    private static final Failure UNREADABLE_RESULTS = notRolledBackFailure(
            "its work is committed, but the results that were stored for it do not fit the routine as it is now");

    private static Failure notRolledBackFailure(String message) {
        return new Failure("08007", 0, message).asNotRolledBack();
    }

    /** Returns whether the entry records only that the call has started. */
    public boolean isStartOnly() {
        return record.length == 1;
    }

    private boolean isReport() {
        return record.length == 3 && record[1] == null;
    }

    /**
     * Returns whether the row is a reject, as far as can be told without the job. Only the job can decode a report of
     * the server's loop.
     */
    public boolean isReject() {
        return record.length != 3;
    }

    /**
     * Returns the row's outcome.
     *
     * @param program decodes a report of the server's loop, without making any call
     */
    public KnownOutcomes.KnownOutcome outcome(WorkRow row, RowProgram program) throws SQLException {
        if (isStartOnly()) {
            return new KnownOutcomes.KnownReject(INTERRUPTED_CALL);
        } else if (isReject()) {
            Failure failure = new Failure(String.valueOf(record[1]), 0, String.valueOf(record[2]));
            return new KnownOutcomes.KnownReject(Boolean.TRUE.equals(record[3]) ? failure : failure.asNotRolledBack());
        } else if (isReport()) {
            return replay(row, program);
        }
        OutputFields shape = program.outputFields();
        if (payloadRecords.size() > 0 && !outputNames.equals(Field.names(shape.fields()))) {
            shape.settle(outputNames);
        }
        List<String> names = Field.names(shape.fields());
        Iterable<@Nullable Object[]> output = () -> StreamSupport.stream(payloadRecords.spliterator(), false)
                .map(values -> JournalFormat.remapByName(values, outputNames, names))
                .iterator();
        // The record may hold only whether the call returned nothing.
        RowSuccess success = record[2] instanceof Long bits
                ? RowSuccess.ofBits(bits)
                : new RowSuccess(Boolean.FALSE.equals(record[2]), payloadRecords.size() > 0, false);
        return new KnownOutcomes.KnownSuccess(output, success);
    }

    private KnownOutcomes.KnownOutcome replay(WorkRow row, RowProgram program) throws SQLException {
        Iterable<String> report = () -> StreamSupport.stream(payloadRecords.spliterator(), false)
                .map(piece -> String.valueOf(piece[0]))
                .iterator();
        ReplayOutcomeCollector replayOutcomeCollector = new ReplayOutcomeCollector();
        try {
            program.run(
                    List.of(row), BatchLimits.ofOneRow(new RowBoundary.JournalReplay(report)), replayOutcomeCollector);
        } catch (UnconfirmedBatchException | BadValueException | StepFailure e) {
            return new KnownOutcomes.KnownReject(UNREADABLE_RESULTS);
        }
        // Callpipe's own refusal of a value cannot be the outcome of a row that Callpipe did send earlier.
        boolean isRefusedNow = replayOutcomeCollector.knownOutcome instanceof KnownOutcomes.KnownReject knownReject
                && knownReject.failure().causedByBadValue()
                && !program.hasMultipleStatements();
        return isRefusedNow ? new KnownOutcomes.KnownReject(UNREADABLE_RESULTS) : replayOutcomeCollector.knownOutcome;
    }

    private static final class ReplayOutcomeCollector implements RowOutcomeListener {
        private final Spool output = new Spool();
        private boolean hasSkippedStep;
        private KnownOutcomes.KnownOutcome knownOutcome = new KnownOutcomes.KnownReject(UNREADABLE_RESULTS);

        @Override
        public void output(@Nullable Object[] row) {
            output.add(row);
        }

        @Override
        public void skippedStep() {
            hasSkippedStep = true;
        }

        @Override
        public void done(boolean gaveResult, long updateCount) {
            knownOutcome = new KnownOutcomes.KnownSuccess(
                    output, new RowSuccess(gaveResult, output.size() > 0, hasSkippedStep));
        }

        @Override
        public void failed(Failure failure) {
            knownOutcome = new KnownOutcomes.KnownReject(failure);
        }

        @Override
        public void notice(long row, String text) {}
    }
}
