package io.github.callpipe.internal.server;

import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Sinks;
import io.github.callpipe.internal.formats.Writing;
import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.spool.ByteSpool;
import io.github.callpipe.internal.value.Field;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The output of a request's one transaction. It is encoded before the commit, and sent after it. */
final class Answer implements Sink {
    private final ByteSpool bytes = new ByteSpool();
    private Format format;
    private List<Field> fields = List.of();
    private boolean encoded;

    Answer(Format format) {
        this.format = format;
    }

    @Override
    public String name() {
        return "the answer";
    }

    @Override
    public boolean takesLateColumns() {
        return format == Format.JSON;
    }

    @Override
    public void begin(List<Field> known) {
        fields = known;
    }

    @Override
    public void prepare(List<Field> known, Iterable<@Nullable Object[]> rows) throws IOException {
        bytes.close();
        Sink sink = Sinks.stream(name(), bytes, Writing.of(format));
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

    /** Whole, also if there were no rows. */
    ByteSpool bytes() throws IOException {
        if (!encoded) {
            prepare(fields, List.of());
        }
        return bytes;
    }

    Format format() {
        return format;
    }

    /** Takes the answer of an earlier request. */
    void repeat(Format earlier, byte[] kept) {
        format = earlier;
        bytes.close();
        bytes.write(kept, 0, kept.length);
        encoded = true;
    }

    void send(Context context) throws IOException {
        context.contentType(format == Format.CSV ? "text/csv; charset=utf-8" : "application/json");
        context.res().setContentLengthLong(bytes().size());
        bytes.copyTo(context.res().getOutputStream());
    }

    void discard() {
        bytes.close();
    }
}
