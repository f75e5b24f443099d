package io.github.callpipe;

import io.github.callpipe.internal.shared.Text;
import java.util.List;

/** Words for a user. They leave it to a {@link Wording} to name settings and to advise; {@code toString} uses the library's. */
public interface Message {
    static Message of(String text) {
        return Text.of(text);
    }

    String in(Wording wording);

    List<Remedy> remedies();
}
