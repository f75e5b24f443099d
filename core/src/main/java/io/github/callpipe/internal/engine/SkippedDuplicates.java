package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds the rows that were skipped because they repeat the key of a row that is not committed yet. If that row's
 * transaction is replayed, the skipped rows are filtered again.
 */
final class SkippedDuplicates implements AutoCloseable {
    private InputSpool skipped = new InputSpool();
    private final Deque<PeekingRows> toRefilter = new ArrayDeque<>();

    void add(WorkRow row) {
        skipped.add(row);
    }

    /** Discards the skipped rows, because the rows that they repeat are now committed. */
    void confirm() {
        skipped.close();
    }

    /** Queues the skipped rows to be filtered again, after passing each of them to the consumer. */
    void requeueForFiltering(Consumer<WorkRow> noLongerSkipped) {
        InputSpool rows = skipped;
        skipped = new InputSpool();
        rows.flushBuffer();
        rows.stream().forEach(noLongerSkipped);
        toRefilter.addFirst(new PeekingRows(rows.stream().onClose(rows::close)));
    }

    /** Returns the earliest rows that must be filtered again, or null if there are none. */
    @Nullable
    PeekingRows next() {
        return PeekingRows.firstWithRows(toRefilter);
    }

    @Override
    public void close() {
        skipped.close();
        toRefilter.forEach(PeekingRows::close);
    }
}
