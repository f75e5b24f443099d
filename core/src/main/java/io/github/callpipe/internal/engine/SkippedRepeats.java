package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.row.Input;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Rows that were skipped for repeating the key of a row that is not committed yet. If that row's transaction is replayed, they are judged again. */
final class SkippedRepeats implements AutoCloseable {
    private InputSpool skipped = new InputSpool();
    private final Deque<PeekingRows> toJudge = new ArrayDeque<>();

    void add(Input row) {
        skipped.add(row);
    }

    /** The rows that they repeat are committed. */
    void confirm() {
        skipped.close();
    }

    /** @return how many input rows are no longer skipped */
    long reopen() {
        InputSpool rows = skipped;
        skipped = new InputSpool();
        rows.storeHeld();
        long lines = rows.stream().mapToLong(Input::size).sum();
        toJudge.addFirst(new PeekingRows(rows.stream().onClose(rows::close)));
        return lines;
    }

    /** The rows that are to be judged again, beginning with the earliest; null if there is none. */
    @Nullable
    PeekingRows next() {
        return PeekingRows.firstWithRows(toJudge);
    }

    @Override
    public void close() {
        skipped.close();
        toJudge.forEach(PeekingRows::close);
    }
}
