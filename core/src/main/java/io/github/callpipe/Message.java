package io.github.callpipe;

import io.github.callpipe.internal.message.MessageText;
import java.util.List;

/**
 * A message for the user. A {@link Wording} supplies the names of settings and the advice; {@code toString} uses the
 * wording of the Java library.
 */
public interface Message {
    static Message of(String text) {
        return MessageText.of(text);
    }

    String in(Wording wording);

    List<Remedy> remedies();
}
