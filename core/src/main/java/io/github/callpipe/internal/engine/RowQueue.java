package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.shared.Clock;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Words;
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
    private static final long BATCH_BYTES = 1 << 20;

    /** A wait for input checks for a stop request at this interval. */
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The filter is shown this many rows at once, which is within the shortest IN list that any database allows. */
    private static final int SIFTED_ROWS = 1000;

    private final @Nullable SourceReader reader;
    private final @Nullable RowChannel channel;
    private final StopRequest stop;
private final Clock clock;
    private final Deque<PeekingRows> returned = new ArrayDeque<>();
    private final SkippedRepeats repeats = new SkippedRepeats();
    private volatile long lastWanted = Long.MAX_VALUE;
    private boolean ended;
    private @Nullable IOException error;

    /** Holds the rows taken since the last call of {@link #next}, including the row that the call returned. */
    private final List<Input> recent = new ArrayList<>();

    private @Nullable Sieve sieve;
    private final List<Input> ahead = new ArrayList<>();
    private int sifted;
    private boolean lookedAt;

    /** The outcome of every row up to this row number is known. */
    private long ranThrough;

    private Runnable awaitEarlier = () -> {};

    /** Takes ownership of the reader. */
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

    public void siftBy(Sieve newSieve) {
        sieve = newSieve;
    }

    public @Nullable Sieve sieve() {
        return sieve;
    }

    /**
     * Sets the action that waits until all earlier rows have run. A consumer needs this if it takes more rows before
     * the earlier rows have run.
     */
    public void awaitEarlierBy(Runnable waiting) {
        awaitEarlier = waiting;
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
    public @Nullable Input next() throws IOException {
        recent.clear();
        while (!stop.isRequested() && lastWanted > 0) {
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
    public List<Input> batchFrom(Input first, int size, long lastAllowed) {
        List<Input> batch = new ArrayList<>();
        long deadline = clock.nanoTime() + (channel == null ? POLL_NANOS : channel.gatherNanos());
        long bytes = 0;
        try {
            Input row = first;
            while (row != null) {
                long weight = row.weight();
                if (!batch.isEmpty() && (row.number() > lastAllowed || weight > BATCH_BYTES)) {
                    giveBack(List.of(row));
                    break;
                }
                batch.add(row);
                bytes += weight;
                // A read on this thread cannot be abandoned while it blocks, so the deadline is checked only between
                // reads.
                boolean slow = channel == null && returned.isEmpty() && clock.nanoTime() - deadline > 0;
                row = batch.size() < size && bytes < BATCH_BYTES && !slow && isReady(deadline, false) ? read() : null;
            }
        } catch (IOException e) {
            error = e;
        }
        return batch;
    }

    private boolean isReady(long deadline, boolean startsBatch) throws IOException {
        for (PeekingRows again = repeats.next(); again != null; again = repeats.next()) {
            if (hasReturned() && returned.getFirst().nextNumber() < again.nextNumber()) {
                return true;
            } else if (!startsBatch) {
                return false;
            }
            admit(requireNonNull(sieve), again.take());
        }
        return hasReturned() || (sieve == null ? hasNew(deadline) : sift(sieve, deadline, startsBatch));
    }

    private boolean hasReturned() {
        return PeekingRows.firstWithRows(returned) != null;
    }

    /**
     * Applies the filter to the row.
     *
     * @return whether the row passed, in which case it is now at the head of the queue
     */
    private boolean admit(Sieve by, Input row) {
        boolean mayBeNeeded = by.repeatsUncommittedRow(row);
        Input passed = by.sift(row);
        if (passed != null) {
            giveBack(List.of(passed));
        } else if (mayBeNeeded) {
            repeats.add(row);
        }
        return passed != null;
    }

    private boolean hasNew(long deadline) throws IOException {
        return channel == null || channel.await(deadline - clock.nanoTime());
    }

    /**
     * Puts the next row that passes the filter at the head of the queue. A batch ends before a row that depends on the
     * outcome of a row in the same batch.
     */
    private boolean sift(Sieve by, long deadline, boolean startsBatch) throws IOException {
        while (true) {
            if (sifted == ahead.size()) {
                if (stop.isRequested() || !hasNew(deadline)) {
                    return false;
                }
                readAhead();
                if (ahead.isEmpty()) {
                    return true;
                }
            }
            lookAhead(by);
            Input row = ahead.get(sifted);
            if (by.waitsFor(row) > ranThrough) {
                if (!startsBatch) {
                    return false;
                }
                awaitEarlier.run();
                ranThrough = row.number() - 1;
            }
            sifted++;
            if (admit(by, row)) {
                return true;
            }
            if (sifted == ahead.size() && clock.nanoTime() - deadline > 0) {
                return false;
            }
        }
    }

    private void readAhead() {
        ahead.clear();
        sifted = 0;
        lookedAt = false;
        long deadline = clock.nanoTime() + POLL_NANOS;
        long bytes = 0;
        try {
            for (Input row = readNew(); row != null; row = readNew()) {
                ahead.add(row);
                bytes += row.weight();
                if (ahead.size() == SIFTED_ROWS
                        || bytes > BATCH_BYTES
                        || clock.nanoTime() - deadline > 0
                        || !hasNew(deadline)) {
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
    private void lookAhead(Sieve by) {
        try {
            if (!lookedAt) {
                by.lookAt(ahead);
                lookedAt = true;
            }
        } catch (SQLException e) {
            throw new UncheckedIOException(new IOException("its key cannot be looked up: " + Words.cause(e), e));
        }
    }

    private @Nullable Input read() throws IOException {
        Input row = returned.isEmpty() ? readNew() : returned.getFirst().take();
        if (row == null || row.number() > lastWanted) {
            return null;
        }
        recent.add(row);
        return row;
    }

    /**
     * Pushes back the rows of an interrupted batch that follow the given row, unless they have been pushed back
     * already.
     */
    void restoreAfter(long row) {
        List<Input> first = hasReturned() ? List.of(returned.getFirst().take()) : List.of();
        giveBack(first);
        giveBack(recent.stream()
                .filter(taken -> taken.number() > row
                        && (first.isEmpty() || taken.number() < first.get(0).number()))
                .toList());
        recent.clear();
    }

    private @Nullable Input readNew() throws IOException {
        if (error != null) {
            throw error;
        }
        Input row = ended
                ? null
                : channel != null ? channel.take() : requireNonNull(reader).read();
        ended = row == null;
        return row;
    }

    /** Makes the input end with this row. Any thread may call this method. */
    public synchronized void endAfter(long row) {
        lastWanted = Math.min(lastWanted, row);
    }

    /** Puts the rows at the head of the queue. */
    void giveBack(List<Input> rows) {
        if (!rows.isEmpty()) {
            giveBack(rows.stream());
        }
    }

    public void giveBack(Stream<Input> rows) {
        returned.addFirst(new PeekingRows(rows));
    }

    /**
     * Pushes back the rows of a transaction that was rolled back. They may fail this time, so the skipped rows that
     * repeat their keys are filtered again.
     */
    void replay(Stream<Input> rows) {
        giveBack(rows);
        if (sieve != null) {
            sieve.unskip(repeats.reopen());
            ranThrough = 0;
        }
    }

    /** Tells the queue that all rows which have run are committed. */
    void committed() {
        repeats.confirm();
    }

    boolean lacksRequiredRows() {
        return reader != null && reader.lacksRequiredRows();
    }

    public double progress() {
        return reader == null ? -1 : reader.progress();
    }

    @Override
    public void close() {
        returned.forEach(PeekingRows::close);
        repeats.close();
        if (reader != null) {
            reader.close();
        }
    }
}
