package io.github.callpipe.internal.formats;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Standard output, a pipe or a device: what has been written cannot be taken back. */
final class StreamSink extends TextSink {
    interface Opener {
        OutputStream open() throws IOException;
    }

    private final String name;
    private final Opener opener;
    private final boolean append;
    private OutputStream out = OutputStream.nullOutputStream();

    StreamSink(String name, Opener opener, Writing writing) {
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
    public @Nullable List<String> open() throws IOException {
        out = opener.open();
        return append ? encoder.continues(null) : null;
    }

    @Override
    void write() throws IOException {
        pending.copyTo(out);
        out.flush();
    }
}
