package io.github.callpipe.internal.plan.row;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reports a batch's outcomes in input order. Only the rows that can run are sent, so this class inserts the failures of
 * the unsent rows between the outcomes of the sent rows.
 */
public final class BatchOutcomeMerger {
    private final List<WorkRow> rows;
    private final RowOutcomeListener rowOutcomeListener;
    private final BatchLimits limits;
    private int nextIndex;
    private boolean lastSentFailed;
    private long @Nullable [] sentRowNumbers;

    /**
     * Determines which rows of the batch are sent.
     *
     * @param ready prepares a row to be sent, or returns why the row cannot be sent; it is called in row order
     *     until too many rows have failed
     */
    public BatchOutcomeMerger(
            List<WorkRow> batch,
            BatchLimits given,
            RowOutcomeListener rowOutcomeListener,
            Function<WorkRow, @Nullable Failure> ready) {
        this.rows = new ArrayList<>(batch.size());
        this.rowOutcomeListener = rowOutcomeListener;
        long tolerated = given.maxFailures();
        long unsent = 0;
        for (int i = 0; i < batch.size() && tolerated >= 0; i++) {
            WorkRow row = batch.get(i);
            Failure fault = row.fault() != null ? row.fault() : ready.apply(row);
            tolerated = fault == null ? tolerated : given.stopsAt(fault) ? -1 : tolerated - 1;
            unsent += fault == null ? 0 : 1;
            rows.add(fault == null ? row : row.withFault(fault));
        }
        this.limits =
                given.withMaxFailures(Math.max(0, given.maxFailures() - unsent)).withRowNumbers(this::numberOf);
    }

    /** Returns the limits that remain for the rows that are sent. */
    public BatchLimits limits() {
        return limits;
    }

    /** Returns the next sent row, whose outcome is about to be reported. */
    public WorkRow peekNextSent() {
        reportUnsent();
        return rows.get(nextIndex);
    }

    /** Records that the next sent row succeeded, and returns that row. The caller must report the row's output next. */
    public WorkRow succeeded() {
        reportUnsent();
        lastSentFailed = false;
        return rows.get(nextIndex++);
    }

    public void failed(Failure failure) {
        reportUnsent();
        nextIndex++;
        rowOutcomeListener.failed(failure);
        lastSentFailed = true;
    }

    /**
     * Reports a notice from the server.
     *
     * @param index the row's index among the sent rows, or -1 if it is unknown
     */
    public void notice(int index, String text) {
        rowOutcomeListener.notice(index < 0 ? 0 : numberOf(index), text);
    }

    private long numberOf(int index) {
        if (sentRowNumbers == null) {
            sentRowNumbers = rows.stream()
                    .filter(row -> row.fault() == null)
                    .mapToLong(WorkRow::number)
                    .toArray();
        }
        return sentRowNumbers[Math.min(index, sentRowNumbers.length - 1)];
    }

    /**
     * Reports the remaining unsent rows, unless the calls stopped early. The cause of such a stop is attributed to the
     * last reported row, so no other row may follow it.
     */
    public void end() {
        if (nextIndex == 0
                || (!lastSentFailed
                        && rows.subList(nextIndex, rows.size()).stream().allMatch(row -> row.fault() != null))) {
            reportUnsent();
        }
    }

    private void reportUnsent() {
        for (; nextIndex < rows.size() && rows.get(nextIndex).fault() != null; nextIndex++) {
            rowOutcomeListener.failed(requireNonNull(rows.get(nextIndex).fault()));
        }
    }
}
