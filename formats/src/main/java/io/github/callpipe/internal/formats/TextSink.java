package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.spool.ByteSpool;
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

    private interface TextProducer {
        void writeTo(Writer out) throws IOException;
    }

    final RowTextEncoder encoder;
    final ByteSpool pending = new ByteSpool();
    private final boolean gzipped;
    private final boolean wantsGroups;
    private final WriteOptions writeOptions;
    private boolean hasWritten;

    TextSink(WriteOptions writeOptions, boolean gzipped) {
        this.encoder = RowTextEncoder.of(writeOptions);
        this.writeOptions = writeOptions;
        this.gzipped = gzipped;
        this.wantsGroups = writeOptions.hasArrayLines();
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
        encoder.setGroupSizes(sizes);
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
        return !writeOptions.canWriteAnyText();
    }

    /** Returns whether nothing has been written to the destination yet. */
    boolean isEmpty() {
        return !hasWritten;
    }

    /** Writes the pending bytes to the destination. */
    abstract void writePending() throws IOException;

    @Override
    public void begin(List<Field> fields) throws IOException {
        encodeAndWrite(out -> encoder.begin(fields, out));
    }

    @Override
    public void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException {
        encode(out -> {
            encoder.begin(fields, out);
            encoder.writeRows(fields, rows, out);
        });
    }

    /** Each piece is a gzip member of its own, so that a file can be cut back to any commit, and added to. */
    private void encode(TextProducer text) throws IOException {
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
        try (Writer out =
                new OutputStreamWriter(gzipped ? new GZIPOutputStream(bytes) : bytes, writeOptions.encoding())) {
            if (writeOptions.hasByteOrderMark() && isEmpty()) {
                out.write('\uFEFF');
            }
            text.writeTo(out);
        }
    }

    private void encodeAndWrite(TextProducer text) throws IOException {
        encode(text);
        writePending();
        hasWritten = true;
        encoder.confirmWritten();
    }

    @Override
    public void committed() throws IOException {
        writePending();
        hasWritten = true;
        encoder.confirmWritten();
    }

    @Override
    public void undone() throws IOException {
        pending.close();
    }

    @Override
    public void close() throws IOException {
        try (pending) {
            if (!encoder.trailer().isEmpty()) {
                encodeAndWrite(out -> out.write(encoder.trailer()));
            }
        }
    }
}
