package io.github.callpipe.internal.row;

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
public final class Interleaving {
    private final List<Input> rows;
    private final Outcomes outcomes;
    private final BatchLimits limits;
    private int next;
    private boolean lastSentFailed;
    private long @Nullable [] sent;

    /**
     * Determines which rows of the batch are sent.
     *
     * @param ready prepares a row to be sent, or returns why the row cannot be sent; it is called in row order
     *     until too many rows have failed
     */
    public Interleaving(
            List<Input> batch, BatchLimits given, Outcomes outcomes, Function<Input, @Nullable Failure> ready) {
        this.rows = new ArrayList<>(batch.size());
        this.outcomes = outcomes;
        long tolerated = given.failures();
        long unsent = 0;
        for (int i = 0; i < batch.size() && tolerated >= 0; i++) {
            Input row = batch.get(i);
            Failure fault = row.fault() != null ? row.fault() : ready.apply(row);
            tolerated = fault == null ? tolerated : given.stopsAt(fault) ? -1 : tolerated - 1;
            unsent += fault == null ? 0 : 1;
            rows.add(fault == null ? row : row.failing(fault));
        }
        this.limits = given.withFailures(Math.max(0, given.failures() - unsent)).withRows(this::numberOf);
    }

    /** Returns the limits that remain for the rows that are sent. */
    public BatchLimits limits() {
        return limits;
    }

    /** Returns the next sent row, whose outcome is about to be reported. */
    public Input peek() {
        reportUnsent();
        return rows.get(next);
    }

    /** Records that the next sent row succeeded, and returns that row. The caller must report the row's output next. */
    public Input succeeded() {
        reportUnsent();
        lastSentFailed = false;
        return rows.get(next++);
    }

    public void failed(Failure failure) {
        reportUnsent();
        next++;
        outcomes.failed(failure);
        lastSentFailed = true;
    }

    /**
     * Reports a notice from the server.
     *
     * @param index the row's index among the sent rows, or -1 if it is unknown
     */
    public void notice(int index, String text) {
        outcomes.notice(index < 0 ? 0 : numberOf(index), text);
    }

    private long numberOf(int index) {
        if (sent == null) {
            sent = rows.stream()
                    .filter(row -> row.fault() == null)
                    .mapToLong(Input::number)
                    .toArray();
        }
        return sent[Math.min(index, sent.length - 1)];
    }

    /**
     * Reports the remaining unsent rows, unless the calls stopped early. The cause of such a stop is attributed to the
     * last reported row, so no other row may follow it.
     */
    public void end() {
        if (next == 0
                || (!lastSentFailed && rows.subList(next, rows.size()).stream().allMatch(row -> row.fault() != null))) {
            reportUnsent();
        }
    }

    private void reportUnsent() {
        for (; next < rows.size() && rows.get(next).fault() != null; next++) {
            outcomes.failed(requireNonNull(rows.get(next).fault()));
        }
    }
}
