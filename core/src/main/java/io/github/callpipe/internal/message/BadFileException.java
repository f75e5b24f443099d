package io.github.callpipe.internal.message;

import java.io.IOException;

/** Signals that a file cannot be read or written as it is, and that a setting may help. */
public final class BadFileException extends IOException {
    private static final long serialVersionUID = 1L;

    private final MessageText text;

    /**
     * Creates the exception.
     *
     * @param parts the parts of the message, as for {@link MessageText#of}
     */
    public BadFileException(Object... parts) {
        super(MessageText.of(parts).plain());
        this.text = MessageText.of(parts);
    }

    MessageText text() {
        return text;
    }
}
