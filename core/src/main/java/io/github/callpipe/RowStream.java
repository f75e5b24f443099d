package io.github.callpipe;

import io.github.callpipe.internal.connection.BackgroundThreads;
import io.github.callpipe.internal.value.mapping.ObjectSink;
import java.util.ArrayList;
import java.util.List;
import java.util.Spliterators;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Delivers a run's output to a reader that pulls it. The run has its own thread, but the run and the reader take turns,
 * and no call is made while the reader has buffered rows. As a result, no call is made before its output is requested,
 * and the reader may use the same connection.
 */
final class RowStream<T> extends Spliterators.AbstractSpliterator<T> {
    /** The output of a larger transaction is delivered in chunks of this size. */
    private static final int MAX_BUFFERED_ROWS = 1000;

    private final Run run;
    private final Semaphore runsTurn = new Semaphore(0);
    private final Semaphore readersTurn = new Semaphore(0);

    // Only the thread whose turn it is accesses the fields below.
    private final List<T> bufferedRows = new ArrayList<>();
    private int nextIndex;
    private boolean started;
    private boolean ended;
    private boolean closed;
    private @Nullable Throwable failure;

    RowStream(Run run, Class<T> type) {
        super(Long.MAX_VALUE, ORDERED);
        this.run = run;
        run.to(new ObjectSink<>(type, this::add, this::yieldToReader));
    }

    Stream<T> stream() {
        return StreamSupport.stream(this, false).onClose(this::close);
    }

    private void add(T row) {
        if (!closed && bufferedRows.add(row) && bufferedRows.size() == MAX_BUFFERED_ROWS) {
            yieldToReader();
        }
    }

    private void yieldToReader() {
        if (!bufferedRows.isEmpty()) {
            readersTurn.release();
            runsTurn.acquireUninterruptibly();
        }
    }

    @Override
    public boolean tryAdvance(Consumer<? super T> action) {
        if (nextIndex == bufferedRows.size() && !ended) {
            yieldToRun();
        }
        if (nextIndex < bufferedRows.size()) {
            action.accept(bufferedRows.get(nextIndex++));
            return true;
        } else if (failure instanceof RuntimeException error) {
            throw error;
        } else if (failure instanceof Error error) {
            throw error;
        }
        return false;
    }

    private void yieldToRun() {
        bufferedRows.clear();
        nextIndex = 0;
        if (started) {
            runsTurn.release();
        } else {
            Supplier<Summary> connected = run.connect();
            started = true;
            BackgroundThreads.start("callpipe-stream", () -> execute(connected));
        }
        try {
            readersTurn.acquire();
        } catch (InterruptedException e) {
            run.cancel();
            readersTurn.acquireUninterruptibly();
            Thread.currentThread().interrupt();
        }
    }

    private void execute(Supplier<Summary> connected) {
        try {
            Summary unused = connected.get();
        } catch (RuntimeException | Error e) {
            failure = e;
        } finally {
            ended = true;
            readersTurn.release();
        }
    }

    private void close() {
        closed = true;
        run.cancel();
        if (started && !ended) {
            yieldToRun();
        }
    }
}
