package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.connection.BackgroundThreads;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.job.InputRange;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Reads the requested range of rows from a source. If the source allows it, a background thread reads ahead while the
 * server works.
 */
public final class SourceReader implements AutoCloseable {
    private static final int CHUNK_ROWS = 256;
    private static final long CHUNK_BYTES = 256 << 10;
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A batch waits this long for further rows from a pipe. */
    private static final Duration PIPE_BATCH_WAIT = Duration.ofMillis(100);

    /** A batch waits without limit for a file, whose next row always arrives soon. */
    private static final Duration FILE_BATCH_WAIT = Duration.ofDays(1);

    private final Source source;
    private final NumberedRows rows;
    private final InputRange inputRange;
    private final boolean requiresRows;
    private final @Nullable RowChannel channel;
    private final @Nullable Thread readAheadThread;
    private final RowTally tally;
    private final long knownRowCount;

    /** Is true if the source has an end that reading reaches without waiting for another program. */
    private final boolean isFinite;

    private long lastRead;
    private boolean hasFailed;
    private volatile boolean isAbandoned;

    /**
     * Creates the reader, and starts reading ahead if the source allows it.
     *
     * @param rows the rows of the source
     * @param ready prepares a row for sending
     */
    public SourceReader(Source source, NumberedRows rows, JobSpec job, RowTally tally, UnaryOperator<WorkRow> ready) {
        this.tally = tally;
        this.knownRowCount = source.rowCount();
        this.isFinite = !source.isPipe() && (source.readsAhead() || knownRowCount >= 0 || source.progress() >= 0);
        this.source = source;
        this.rows = rows;
        this.inputRange = job.range();
        this.requiresRows = job.errorIfEmpty();
        RowChannel ahead =
                source.readsAhead() ? new RowChannel(source.isPipe() ? PIPE_BATCH_WAIT : FILE_BATCH_WAIT) : null;
        this.channel = ahead;
        this.readAheadThread =
                ahead == null ? null : BackgroundThreads.start("callpipe-input", () -> readAheadInto(ahead, ready));
    }

    /** Returns the channel on which the rows arrive, or null if they are not read ahead. */
    @Nullable
    RowChannel channel() {
        return channel;
    }

    /** Returns the next row, or null at the end. */
    @Nullable
    WorkRow read() throws IOException {
        while (lastRead < inputRange.last() && !isAbandoned) {
            WorkRow row = readAndCount();
            if (row == null) {
                break;
            }
            lastRead = row.lastRowNumber();
            if (inputRange.includes(row.number())) {
                return row;
            }
        }
        return null;
    }

    private @Nullable WorkRow readAndCount() throws IOException {
        // A source that has failed must not be read again.
        hasFailed = true;
        WorkRow row = rows.next();
        hasFailed = false;
        if (row == null) {
            tally.endInput();
        } else {
            tally.addInput(row);
        }
        return row;
    }

    /**
     * Reads the rows that the run will not take, only to count them. If that is not possible, or once it is no longer
     * wanted, the number of the input's rows stays unknown.
     */
    public void countRemainingRows(BooleanSupplier isWanted) {
        if (!isFinite || tally.inputRows() != null) {
            return;
        }
        isAbandoned = true;
        try {
            for (boolean readsAhead = channel != null; readsAhead; ) {
                if (!isWanted.getAsBoolean()) {
                    return;
                }
                readsAhead = !requireNonNull(channel).await(POLL_NANOS) || channel.take() != null;
            }
            while (!hasFailed && tally.inputRows() == null && isWanted.getAsBoolean()) {
                readAndCount();
            }
        } catch (IOException | RuntimeException e) {
            // These rows were not to be run, so their faults do not concern the run.
        }
    }

    /** Returns how many rows the job selects that no earlier run has done, or -1 if that is not known. */
    long rowsToRun() {
        long all = requireNonNullElse(tally.inputRows(), knownRowCount);
        return all < 0 ? -1 : inputRange.countWithin(all) - tally.rowsFromEarlierRuns();
    }

    private void readAheadInto(RowChannel ahead, UnaryOperator<WorkRow> ready) {
        // A row from a pipe is passed on at once, since the next row may take a long time to arrive.
        int most = source.isPipe() ? 1 : CHUNK_ROWS;
        List<WorkRow> chunk = new ArrayList<>(most);
        long bytes = 0;
        IOException met = new IOException("the reader stopped");
        try {
            for (WorkRow row = read(); row != null; row = read()) {
                WorkRow readied = row.fault() == null ? ready.apply(row) : row;
                chunk.add(readied);
                bytes += readied.weight();
                if (chunk.size() == most || bytes > CHUNK_BYTES) {
                    ahead.put(chunk, bytes, rows.progress());
                    chunk = new ArrayList<>(most);
                    bytes = 0;
                    ahead.awaitCapacity();
                }
            }
            met = null;
        } catch (IOException e) {
            met = e;
        } catch (InterruptedException | RuntimeException | Error e) {
            met = new IOException(
                    e instanceof Error ? Words.describeUnexpected(e).replaceFirst("\\.$", "") : Words.messageOf(e), e);
        } finally {
            try {
                ahead.put(chunk, bytes, met == null ? rows.progress() : -1);
            } finally {
                ahead.end(met);
            }
        }
    }

    /**
     * Returns whether the job requires at least one row and the source had none. Call this only at the end of the
     * source.
     */
    boolean lacksRequiredRows() {
        return requiresRows && lastRead == 0;
    }

    boolean isPipe() {
        return source.isPipe();
    }

    double progress() {
        return channel == null ? rows.progress() : channel.progress();
    }

    @Override
    public void close() {
        if (readAheadThread != null) {
            readAheadThread.interrupt();
            // The source is closed next, so wait for the thread. A pipe is the exception, because its read may never
            // return.
            BackgroundThreads.join(readAheadThread, source.isPipe() ? 0 : TimeUnit.SECONDS.toNanos(1));
        }
    }
}
