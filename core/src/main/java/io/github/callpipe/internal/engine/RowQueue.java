package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.Clock;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds the rows that are still to run. Rows that were pushed back come first, followed by new rows. */
public final class RowQueue implements AutoCloseable {
    /** This size is far below the smallest default packet limit of any server, even after escaping. */
    private static final long MAX_BATCH_BYTES = 1 << 20;

    /** A wait for input checks for a stop request at this interval. */
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The filter is shown this many rows at once, which is within the shortest IN list that any database allows. */
    private static final int FILTER_CHUNK_ROWS = 1000;

    private final @Nullable SourceReader reader;
    private final @Nullable RowChannel channel;
    private final StopRequest stop;
    private final Clock clock;
    private final Deque<PeekingRows> pushedBack = new ArrayDeque<>();
    private final SkippedDuplicates repeats = new SkippedDuplicates();
    private volatile long lastWantedRow = Long.MAX_VALUE;
    private boolean ended;
    private @Nullable IOException error;

    /** Holds the rows taken since the last call of {@link #next}, including the row that the call returned. */
    private final List<WorkRow> recentlyTaken = new ArrayList<>();

    private @Nullable RowFilter filter;
    private final List<WorkRow> readAheadRows = new ArrayList<>();
    private int filteredCount;
    private boolean isFilterPrefetched;

    /** The outcome of every row up to this row number is known. */
    private long outcomesKnownThrough;

    private Runnable earlierRowsBarrier = () -> {};

    public RowQueue(SourceReader reader, StopRequest stop, Clock clock) {
        this.clock = clock;
        this.reader = reader;
        this.channel = reader.channel();
        this.stop = stop;
    }

    /** Creates a queue for rows that another thread distributes. */
    public RowQueue(RowChannel channel, StopRequest stop, Clock clock) {
        this.clock = clock;
        this.reader = null;
        this.channel = channel;
        this.stop = stop;
    }

    public void setFilter(RowFilter newSieve) {
        filter = newSieve;
    }

    public @Nullable RowFilter filter() {
        return filter;
    }

    /**
     * Sets the action that waits until all earlier rows have run. A consumer needs this if it takes more rows before
     * the earlier rows have run.
     */
    public void setEarlierRowsBarrier(Runnable waiting) {
        earlierRowsBarrier = waiting;
    }

    /**
     * Waits until {@link #next} would return without blocking, and returns false on timeout. Only a source that is read
     * ahead can time out.
     */
    boolean awaitNext(Duration most) throws IOException {
        long deadline = clock.nanoTime() + most.toNanos();
        while (!stop.isRequested() && !isReady(clock.nanoTime() + POLL_NANOS, true)) {
            if (clock.nanoTime() - deadline > 0) {
                return false;
            }
        }
        return true;
    }

    /** Blocks until the next row is available. Returns null at the end of the input or after a stop request. */
    public @Nullable WorkRow next() throws IOException {
        recentlyTaken.clear();
        while (!stop.isRequested() && lastWantedRow > 0) {
            if (isReady(clock.nanoTime() + POLL_NANOS, true)) {
                return read();
            }
        }
        return null;
    }

    /**
     * Returns the first row and the following rows that are available. If reading the input fails, the next call of
     * {@link #next} reports the error.
     */
    public List<WorkRow> takeBatch(WorkRow first, int size, long lastAllowed) {
        List<WorkRow> batch = new ArrayList<>();
        long deadline = clock.nanoTime() + (channel == null ? POLL_NANOS : channel.batchWaitNanos());
        long bytes = 0;
        try {
            WorkRow row = first;
            while (row != null) {
                long weight = row.weight();
                if (!batch.isEmpty() && (row.number() > lastAllowed || weight > MAX_BATCH_BYTES)) {
                    pushBack(List.of(row));
                    break;
                }
                batch.add(row);
                bytes += weight;
                // A read on this thread cannot be abandoned while it blocks, so the deadline is checked only between
                // reads.
                boolean slow = channel == null && pushedBack.isEmpty() && clock.nanoTime() - deadline > 0;
                row = batch.size() < size && bytes < MAX_BATCH_BYTES && !slow && isReady(deadline, false)
                        ? read()
                        : null;
            }
        } catch (IOException e) {
            error = e;
        }
        return batch;
    }

    private boolean isReady(long deadline, boolean startsBatch) throws IOException {
        for (PeekingRows again = repeats.next(); again != null; again = repeats.next()) {
            if (hasPushedBackRows() && pushedBack.getFirst().nextNumber() < again.nextNumber()) {
                return true;
            } else if (!startsBatch) {
                return false;
            }
            applyFilter(requireNonNull(filter), again.take());
        }
        return hasPushedBackRows()
                || (filter == null ? awaitNewRow(deadline) : advanceToPassingRow(filter, deadline, startsBatch));
    }

    private boolean hasPushedBackRows() {
        return PeekingRows.firstWithRows(pushedBack) != null;
    }

    /**
     * Applies the filter to the row.
     *
     * @return whether the row passed, in which case it is now at the head of the queue
     */
    private boolean applyFilter(RowFilter by, WorkRow row) {
        boolean mayBeNeeded = by.repeatsUncommittedRow(row);
        WorkRow passed = by.filter(row);
        if (passed != null) {
            pushBack(List.of(passed));
        } else if (mayBeNeeded) {
            repeats.add(row);
        }
        return passed != null;
    }

    private boolean awaitNewRow(long deadline) throws IOException {
        return channel == null || channel.hasRowAtHand() || channel.await(deadline - clock.nanoTime());
    }

    /**
     * Puts the next row that passes the filter at the head of the queue. A batch ends before a row that depends on the
     * outcome of a row in the same batch.
     */
    private boolean advanceToPassingRow(RowFilter by, long deadline, boolean startsBatch) throws IOException {
        while (true) {
            if (filteredCount == readAheadRows.size()) {
                if (stop.isRequested() || !awaitNewRow(deadline)) {
                    return false;
                }
                readAhead();
                if (readAheadRows.isEmpty()) {
                    return true;
                }
            }
            prefetchFilter(by);
            WorkRow row = readAheadRows.get(filteredCount);
            if (by.dependsOnRow(row) > outcomesKnownThrough) {
                if (!startsBatch) {
                    return false;
                }
                earlierRowsBarrier.run();
                outcomesKnownThrough = row.number() - 1;
            }
            filteredCount++;
            if (applyFilter(by, row)) {
                return true;
            }
            if (filteredCount == readAheadRows.size() && clock.nanoTime() - deadline > 0) {
                return false;
            }
        }
    }

    private void readAhead() {
        readAheadRows.clear();
        filteredCount = 0;
        isFilterPrefetched = false;
        long deadline = clock.nanoTime() + POLL_NANOS;
        long bytes = 0;
        try {
            for (WorkRow row = readNew(); row != null; row = readNew()) {
                readAheadRows.add(row);
                bytes += row.weight();
                if (readAheadRows.size() == FILTER_CHUNK_ROWS
                        || bytes > MAX_BATCH_BYTES
                        || clock.nanoTime() - deadline > 0
                        || !awaitNewRow(deadline)) {
                    return;
                }
            }
        } catch (IOException e) {
            error = e;
        }
    }

    /**
     * A failure is thrown unchecked so that it aborts the batch being built, because the failed lookup may have
     * invalidated the transaction.
     */
    private void prefetchFilter(RowFilter by) {
        try {
            if (!isFilterPrefetched) {
                by.prefetch(readAheadRows);
                isFilterPrefetched = true;
            }
        } catch (SQLException e) {
            throw new UncheckedIOException(new IOException("its key cannot be looked up: " + Words.messageOf(e), e));
        }
    }

    private @Nullable WorkRow read() throws IOException {
        WorkRow row = pushedBack.isEmpty() ? readNew() : pushedBack.getFirst().take();
        if (row == null || row.number() > lastWantedRow) {
            return null;
        }
        recentlyTaken.add(row);
        return row;
    }

    /**
     * Pushes back the rows of an interrupted batch that follow the given row, unless they have been pushed back
     * already.
     */
    void requeueRowsAfter(long row) {
        List<WorkRow> first =
                hasPushedBackRows() ? List.of(pushedBack.getFirst().take()) : List.of();
        pushBack(first);
        pushBack(recentlyTaken.stream()
                .filter(taken -> taken.number() > row
                        && (first.isEmpty() || taken.number() < first.get(0).number()))
                .toList());
        recentlyTaken.clear();
    }

    private @Nullable WorkRow readNew() throws IOException {
        if (error != null) {
            throw error;
        }
        WorkRow row = ended
                ? null
                : channel != null ? channel.take() : requireNonNull(reader).read();
        ended = row == null;
        return row;
    }

    /** Makes the input end with this row. Any thread may call this method. */
    public synchronized void endAfter(long row) {
        lastWantedRow = Math.min(lastWantedRow, row);
    }

    /** Puts the rows at the head of the queue. */
    void pushBack(List<WorkRow> rows) {
        if (!rows.isEmpty()) {
            pushBack(rows.stream());
        }
    }

    public void pushBack(Stream<WorkRow> rows) {
        pushedBack.addFirst(new PeekingRows(rows));
    }

    /**
     * Pushes back the rows of a transaction that was rolled back. They may fail this time, so the skipped rows that
     * repeat their keys are filtered again.
     */
    void requeueRolledBack(Stream<WorkRow> rows) {
        pushBack(rows);
        if (filter != null) {
            repeats.requeueForFiltering(filter::unskip);
            outcomesKnownThrough = 0;
        }
    }

    /** Tells the queue that all rows which have run are committed. */
    void afterCommit() {
        repeats.confirm();
    }

    boolean isPipe() {
        return reader != null && reader.isPipe();
    }

    boolean lacksRequiredRows() {
        return reader != null && reader.lacksRequiredRows();
    }

    /** Returns how many rows the run has to run in all, or -1 if that is not known. Any thread may call this method. */
    long rowsToRun() {
        return reader == null || filter != null ? -1 : reader.rowsToRun();
    }

    public double progress() {
        return reader == null ? -1 : reader.progress();
    }

    @Override
    public void close() {
        pushedBack.forEach(PeekingRows::close);
        repeats.close();
    }
}
