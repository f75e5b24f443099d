package io.github.callpipe.internal.shared;

import java.io.IOException;

/** A file that cannot be read or written as it is, where some setting may help. */
public final class BadFile extends IOException {
    private static final long serialVersionUID = 1L;

    private final Text text;

    /** @param parts as for {@link Text#of} */
    public BadFile(Object... parts) {
        super(Text.of(parts).plain());
        this.text = Text.of(parts);
    }

    Text text() {
        return text;
    }
}
