package io.github.callpipe.internal.progress.entry;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Boundary;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.step.RowProgram;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * The journal's entry for one row.
 *
 * @param record the record, as {@link JournalFormat} describes it
 * @param followers the row's output rows, or the pieces of its report
 */
public record JournalEntry(
        RowMark mark,
        List<String> outputNames,
        List<String> inputNames,
        @Nullable Object[] record,
        Spool followers) {
    private static final Failure UNDER_WAY = keptWork(
            "the call was under way when the run or its connection ended, and may have committed some of its work");
    private static final Failure UNREADABLE = keptWork(
            "its work is committed, but the results that were stored for it do not fit the routine as it is now");

    private static Failure keptWork(String message) {
        return new Failure("08007", 0, message).notUndone();
    }

    /** Returns whether the entry records only that the call has started. */
    public boolean isStart() {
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
    public KnownOutcomes.Outcome outcome(Input row, RowProgram program) throws SQLException {
        if (isStart()) {
            return new KnownOutcomes.Rejected(UNDER_WAY);
        } else if (isReject()) {
            Failure failure = new Failure(String.valueOf(record[1]), 0, String.valueOf(record[2]));
            return new KnownOutcomes.Rejected(Boolean.TRUE.equals(record[3]) ? failure : failure.notUndone());
        } else if (isReport()) {
            return replay(row, program);
        }
        OutputFields shape = program.shape();
        if (followers.size() > 0) {
            shape.settle(outputNames);
        }
        List<String> names = Field.names(shape.fields());
        Iterable<@Nullable Object[]> output = () -> StreamSupport.stream(followers.spliterator(), false)
                .map(values -> JournalFormat.rearranged(values, outputNames, names))
                .iterator();
        return new KnownOutcomes.Done(output, Boolean.FALSE.equals(record[2]));
    }

    private KnownOutcomes.Outcome replay(Input row, RowProgram program) throws SQLException {
        Iterable<String> report = () -> StreamSupport.stream(followers.spliterator(), false)
                .map(piece -> String.valueOf(piece[0]))
                .iterator();
        Replayed replayed = new Replayed();
        try {
            program.run(List.of(row), BatchLimits.ofOneRow(new Boundary.Replay(report)), replayed);
        } catch (Unconfirmed | BadValue | StepFailure e) {
            return new KnownOutcomes.Rejected(UNREADABLE);
        }
        // Callpipe's own refusal of a value cannot be the outcome of a row that Callpipe did send earlier.
        boolean isRefusedNow = replayed.outcome instanceof KnownOutcomes.Rejected rejected
                && rejected.failure().ofValue()
                && !program.hasParts();
        return isRefusedNow ? new KnownOutcomes.Rejected(UNREADABLE) : replayed.outcome;
    }

    private static final class Replayed implements Outcomes {
        private final Spool output = new Spool();
        private KnownOutcomes.Outcome outcome = new KnownOutcomes.Rejected(UNREADABLE);

        @Override
        public void output(@Nullable Object[] row) {
            output.add(row);
        }

        @Override
        public void done(boolean gaveResult, long updateCount) {
            outcome = new KnownOutcomes.Done(output, gaveResult);
        }

        @Override
        public void failed(Failure failure) {
            outcome = new KnownOutcomes.Rejected(failure);
        }

        @Override
        public void notice(long row, String text) {}
    }
}
