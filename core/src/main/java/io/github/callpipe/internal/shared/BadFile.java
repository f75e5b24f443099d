package io.github.callpipe.internal.shared;

import java.io.IOException;

/** Signals that a file cannot be read or written as it is, and that a setting may help. */
public final class BadFile extends IOException {
    private static final long serialVersionUID = 1L;

    private final Text text;

    /**
     * Creates the exception.
     *
     * @param parts the parts of the message, as for {@link Text#of}
     */
    public BadFile(Object... parts) {
        super(Text.of(parts).plain());
        this.text = Text.of(parts);
    }

    Text text() {
        return text;
    }
}
