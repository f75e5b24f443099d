package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.Deque;
import java.util.Iterator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Iterates over rows, and lets the caller peek at the next row without consuming it. */
final class PeekingRows implements AutoCloseable {
    private final Stream<WorkRow> rows;
    private final Iterator<WorkRow> rest;
    private @Nullable WorkRow next;

    PeekingRows(Stream<WorkRow> rows) {
        this.rows = rows;
        this.rest = rows.iterator();
        this.next = rest.hasNext() ? rest.next() : null;
    }

    /**
     * Closes and removes the exhausted elements at the head of the deque, and returns the first that has rows left, or
     * null.
     */
    static @Nullable PeekingRows firstWithRows(Deque<PeekingRows> all) {
        while (!all.isEmpty() && all.getFirst().next == null) {
            all.removeFirst().close();
        }
        return all.peekFirst();
    }

    long nextNumber() {
        return requireNonNull(next).number();
    }

    WorkRow take() {
        WorkRow row = requireNonNull(next);
        next = rest.hasNext() ? rest.next() : null;
        return row;
    }

    @Override
    public void close() {
        rows.close();
    }
}
