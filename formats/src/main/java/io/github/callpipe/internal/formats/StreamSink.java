package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Standard output, a pipe or a device: what has been written cannot be taken back. */
public final class StreamSink extends TextSink {
    public interface Opener {
        OutputStream open() throws IOException;

        /** As {@link Sink#claim}. */
        default void claim() throws IOException {}

        default void release() throws IOException {}

        /** Refuses if opening would replace what an earlier run has written. */
        default void requireEmpty() throws IOException {}
    }

    private final String name;
    private final Opener opener;
    private final boolean append;
    private OutputStream out = OutputStream.nullOutputStream();

    public StreamSink(String name, Opener opener, Writing writing) {
        super(writing, Format.isZipped(name));
        this.name = name;
        this.opener = opener;
        this.append = writing.append();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean isRewritten() {
        return !append;
    }

    @Override
    public @Nullable List<String> open() throws IOException {
        out = opener.open();
        return append ? encoder.continues(null) : null;
    }

    /** Its reader may be slow, and a transaction would stay open while the next commit waited for that. */
    @Override
    public boolean takesAnyRow(List<Field> fields) {
        return false;
    }

    @Override
    void write() throws IOException {
        pending.copyTo(out);
        out.flush();
    }
}
