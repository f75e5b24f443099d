package io.github.callpipe.internal.row;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Of a batch, only the rows that are fit to run are sent. This reports the others' failures in their places among those. */
public final class Interleaving {
    private final List<Input> rows;
    private final Outcomes outcomes;
    private final BatchLimits limits;
    private int next;
    private boolean lastSentFailed;
    private long @Nullable [] sent;

    /** @param ready readies a row to be sent, or says why it cannot be; it is asked in order, until too many have failed */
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

    /** What is left for the rows that are sent. */
    public BatchLimits limits() {
        return limits;
    }

    /** The next row that was sent, whose outcome is about to be reported. */
    public Input peek() {
        reportUnsent();
        return rows.get(next);
    }

    /** The next row that was sent has succeeded. Its output is to be reported now. */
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

    /** @param index among the rows that were sent, or -1 */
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

    /** Whatever made the calls stop is blamed on the last row reported, so no other row may follow that one. */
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
