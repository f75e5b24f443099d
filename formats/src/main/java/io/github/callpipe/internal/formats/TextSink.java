package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.ByteSpool;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.Iterator;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** Encodes a transaction's rows before its commit, and writes them after it. */
abstract class TextSink implements Sink {

    private interface Text {
        void writeTo(Writer out) throws IOException;
    }

    final Encoder encoder;
    final ByteSpool pending = new ByteSpool();
    private final boolean zipped;
    private final boolean wantsGroups;
    private final Writing writing;
    private boolean hasWritten;

    TextSink(Writing writing, boolean zipped) {
        this.encoder = Encoder.of(writing);
        this.writing = writing;
        this.zipped = zipped;
        this.wantsGroups = writing.hasArrayLines();
    }

    @Override
    public boolean takesLateColumns() {
        return encoder instanceof JsonEncoder;
    }

    @Override
    public boolean wantsGroups() {
        return wantsGroups;
    }

    @Override
    public void groups(Iterator<Long> sizes) {
        encoder.groups(sizes);
    }

    @Override
    public boolean takesAnyRow(List<Field> fields) {
        return !wantsGroups && !mayRefuse(fields);
    }

    /**
     * The JSON writer allows twice the nesting depth that any value may have, so only the encoding or the absence of
     * quotes can cause a value to be refused.
     */
    @Override
    public boolean mayRefuse(List<Field> fields) {
        return !writing.holdsAnyText();
    }

    /** Returns whether nothing has been written to the destination yet. */
    boolean isEmpty() {
        return !hasWritten;
    }

    /** Writes the pending bytes to the destination. */
    abstract void write() throws IOException;

    @Override
    public void begin(List<Field> fields) throws IOException {
        put(out -> encoder.begin(fields, out));
    }

    @Override
    public void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException {
        encode(out -> {
            encoder.begin(fields, out);
            encoder.rows(fields, rows, out);
        });
    }

    /** Each piece is a gzip member of its own, so that a file can be cut back to any commit, and added to. */
    private void encode(Text text) throws IOException {
        pending.close();
        OutputStream bytes = new OutputStream() {
            @Override
            public void write(int b) {
                pending.write(b);
            }

            @Override
            public void write(byte[] buffer, int offset, int length) {
                pending.write(buffer, offset, length);
            }
        };
        try (Writer out = new OutputStreamWriter(zipped ? new GZIPOutputStream(bytes) : bytes, writing.encoding())) {
            if (writing.hasMark() && isEmpty()) {
                out.write('\uFEFF');
            }
            text.writeTo(out);
        }
    }

    private void put(Text text) throws IOException {
        encode(text);
        write();
        hasWritten = true;
        encoder.written();
    }

    @Override
    public void committed() throws IOException {
        write();
        hasWritten = true;
        encoder.written();
    }

    @Override
    public void undone() throws IOException {
        pending.close();
    }

    @Override
    public void close() throws IOException {
        try (pending) {
            if (!encoder.end().isEmpty()) {
                put(out -> out.write(encoder.end()));
            }
        }
    }
}
