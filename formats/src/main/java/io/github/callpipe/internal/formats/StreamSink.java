package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes text to standard output, a pipe or a device, where nothing that was written can be taken back. */
public final class StreamSink extends TextSink {
    public interface OutputOpener {
        OutputStream open() throws IOException;

        /** Works like {@link Sink#claim}. */
        default void claim() throws IOException {}

        default void release() throws IOException {}

        /** Throws a refusal if opening would overwrite the output of an earlier run. */
        default void requireEmpty() throws IOException {}
    }

    private final String name;
    private final OutputOpener outputOpener;
    private final boolean append;
    private OutputStream out = OutputStream.nullOutputStream();

    public StreamSink(String name, OutputOpener outputOpener, WriteOptions writeOptions) {
        super(writeOptions, FileFormat.isGzipped(name));
        this.name = name;
        this.outputOpener = outputOpener;
        this.append = writeOptions.append();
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
        out = outputOpener.open();
        return append ? encoder.prepareToAppend(null) : null;
    }

    /**
     * The stream's reader may be slow, and a transaction would stay open while the next commit waited for that reader.
     */
    @Override
    public boolean takesAnyRow(List<Field> fields) {
        return false;
    }

    @Override
    void writePending() throws IOException {
        pending.copyTo(out);
        out.flush();
    }
}
