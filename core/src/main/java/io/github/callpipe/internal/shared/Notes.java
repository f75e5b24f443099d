package io.github.callpipe.internal.shared;

import io.github.callpipe.Message;
import java.util.function.Consumer;

/** Takes what Callpipe decided and the user may want to know. */
public interface Notes extends Consumer<String> {
    Notes NONE = message -> {};

    void add(Message message);

    @Override
    default void accept(String text) {
        add(Text.of(text));
    }
}
