package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.connection.Threads;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Reads the requested range of rows from a source. If the source allows it, a background thread reads ahead while the
 * server works.
 */
public final class SourceReader implements AutoCloseable {
    private static final int CHUNK_ROWS = 256;
    private static final long CHUNK_BYTES = 256 << 10;

    /** A batch waits this long for further rows from a pipe. */
    private static final Duration GATHER = Duration.ofMillis(100);

    /** A batch waits without limit for a file, whose next row always arrives soon. */
    private static final Duration NO_LIMIT = Duration.ofDays(1);

    private final Source source;
    private final NumberedRows rows;
    private final Range range;
    private final boolean requiresRows;
    private final @Nullable RowChannel channel;
    private final @Nullable Thread reader;
    private long lastRead;

    /**
     * Creates the reader, and starts reading ahead if the source allows it.
     *
     * @param rows the rows of the source
     * @param ready prepares a row for sending
     */
    public SourceReader(Source source, NumberedRows rows, JobSpec job, UnaryOperator<Input> ready) {
        this.source = source;
        this.rows = rows;
        this.range = job.range();
        this.requiresRows = job.errorIfEmpty();
        RowChannel ahead = source.readsAhead() ? new RowChannel(source.isPipe() ? GATHER : NO_LIMIT) : null;
        this.channel = ahead;
        this.reader = ahead == null ? null : Threads.start("callpipe-input", () -> fill(ahead, ready));
    }

    /** Returns the channel on which the rows arrive, or null if they are not read ahead. */
    @Nullable
    RowChannel channel() {
        return channel;
    }

    /** Returns the next row, or null at the end. */
    @Nullable
    Input read() throws IOException {
        while (lastRead < range.last()) {
            Input row = rows.next();
            if (row == null) {
                break;
            }
            lastRead = row.last();
            if (range.takes(row.number())) {
                return row;
            }
        }
        return null;
    }

    private void fill(RowChannel ahead, UnaryOperator<Input> ready) {
        // A row from a pipe is passed on at once, since the next row may take a long time to arrive.
        int most = source.isPipe() ? 1 : CHUNK_ROWS;
        List<Input> chunk = new ArrayList<>(most);
        long bytes = 0;
        IOException met = new IOException("the reader stopped");
        try {
            for (Input row = read(); row != null; row = read()) {
                Input readied = row.fault() == null ? ready.apply(row) : row;
                chunk.add(readied);
                bytes += readied.weight();
                if (chunk.size() == most || bytes > CHUNK_BYTES) {
                    ahead.put(chunk, bytes, rows.progress());
                    chunk = new ArrayList<>(most);
                    bytes = 0;
                    ahead.awaitRoom();
                }
            }
            met = null;
        } catch (IOException e) {
            met = e;
        } catch (InterruptedException | RuntimeException | Error e) {
            met = new IOException(e instanceof Error ? Words.trouble(e).replaceFirst("\\.$", "") : Words.cause(e), e);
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

    double progress() {
        return channel == null ? rows.progress() : channel.progress();
    }

    @Override
    public void close() {
        if (reader != null) {
            reader.interrupt();
            // The source is closed next, so wait for the thread. A pipe is the exception, because its read may never
            // return.
            Threads.join(reader, source.isPipe() ? 0 : TimeUnit.SECONDS.toNanos(1));
        }
    }
}
