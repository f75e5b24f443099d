package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.io.Sink;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A sink for a format whose file is complete only after it is closed, and cannot be appended to. Values are validated
 * before each commit.
 */
public abstract class BinarySink implements Sink {
    private final String name;
    private final StreamSink.OutputOpener outputOpener;
    private OutputStream out = OutputStream.nullOutputStream();
    private List<Field> fields = List.of();
    private Iterable<@Nullable Object[]> prepared = List.of();
    private boolean started;

    public BinarySink(String name, StreamSink.OutputOpener outputOpener) {
        this.name = name;
        this.outputOpener = outputOpener;
    }

    /**
     * Validates rows before their commit.
     *
     * @throws BadValueException if the rows cannot be added to the rows written so far
     */
    protected abstract void check(List<Field> columns, Iterable<@Nullable Object[]> rows);

    protected abstract void start(List<Field> columns, OutputStream stream) throws IOException;

    protected abstract void write(@Nullable Object[] row) throws IOException;

    protected abstract void finish() throws IOException;

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean isRewritten() {
        return true;
    }

    @Override
    public void resumeAtEnd() throws IOException {
        outputOpener.requireEmpty();
    }

    @Override
    public void claim() throws IOException {
        outputOpener.claim();
    }

    @Override
    public void release() throws IOException {
        outputOpener.release();
    }

    @Override
    public @Nullable List<String> open() throws IOException {
        out = new BufferedOutputStream(outputOpener.open(), 1 << 16);
        return null;
    }

    @Override
    public void begin(List<Field> known) {
        fields = known;
    }

    @Override
    public void prepare(List<Field> known, Iterable<@Nullable Object[]> rows) throws IOException {
        fields = known;
        try {
            check(fields, rows);
        } catch (BadValueException e) {
            throw new BadFileException(MessageText.ofException(e));
        }
        prepared = rows;
    }

    @Override
    public void committed() throws IOException {
        ensureStarted();
        for (@Nullable Object[] row : prepared) {
            write(row);
        }
    }

    private void ensureStarted() throws IOException {
        if (!started) {
            started = true;
            start(fields, out);
        }
    }

    @Override
    public void undone() {
        prepared = List.of();
    }

    @Override
    public void close() throws IOException {
        try (OutputStream stream = out) {
            ensureStarted();
            finish();
            stream.flush();
        } finally {
            outputOpener.release();
        }
    }
}
