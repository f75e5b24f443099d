package io.github.callpipe.internal.server;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.files.FileSinks;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.WriteOptions;
import io.github.callpipe.internal.spool.ByteSpool;
import io.github.callpipe.io.Sink;
import io.javalin.http.Context;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Buffers the output of a request's single transaction. The rows are encoded before the commit and sent after it. */
final class ResponseSink implements Sink.Replayable {
    private final ByteSpool bytes = new ByteSpool();
    private FileFormat fileFormat;
    private List<Field> fields = List.of();
    private boolean encoded;
    private boolean tooLarge;

    ResponseSink(FileFormat fileFormat) {
        this.fileFormat = fileFormat;
    }

    @Override
    public String name() {
        return "the answer";
    }

    @Override
    public boolean takesLateColumns() {
        return fileFormat == FileFormat.JSON;
    }

    @Override
    public void begin(List<Field> known) {
        fields = known;
    }

    @Override
    public void prepare(List<Field> known, Iterable<@Nullable Object[]> rows) throws IOException {
        bytes.close();
        Sink sink = FileSinks.stream(name(), bytes, WriteOptions.of(fileFormat));
        sink.open();
        sink.prepare(known, rows);
        sink.committed();
        sink.close();
        encoded = true;
    }

    @Override
    public void committed() {}

    @Override
    public void undone() {
        encoded = false;
    }

    /** Returns the complete response body, even if there were no rows. */
    ByteSpool bytes() throws IOException {
        if (!encoded) {
            prepare(fields, List.of());
        }
        return bytes;
    }

    @Override
    public Content content() throws IOException {
        tooLarge = bytes().size() > ServerLimits.MAX_STORED_RESPONSE_BYTES;
        if (tooLarge) {
            throw new IOException("it is too large to keep");
        }
        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        bytes.copyTo(whole);
        return new Content(fileFormat.name(), whole.toByteArray());
    }

    /** Returns whether the response was too large to store for an idempotency key. */
    boolean wasTooLarge() {
        return tooLarge;
    }

    @Override
    public void replay(Content earlier) {
        fileFormat = FileFormat.valueOf(earlier.format());
        bytes.close();
        bytes.write(earlier.bytes(), 0, earlier.bytes().length);
        encoded = true;
    }

    void send(Context context) throws IOException {
        context.contentType(fileFormat == FileFormat.CSV ? "text/csv; charset=utf-8" : "application/json");
        context.res().setContentLengthLong(bytes().size());
        bytes.copyTo(context.res().getOutputStream());
    }

    void discard() {
        bytes.close();
    }
}
