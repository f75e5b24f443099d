package io.github.callpipe.internal.message;

import io.github.callpipe.Message;
import java.util.function.Consumer;

/** Receives notes about decisions that Callpipe made and that the user may want to know about. */
public interface NoteListener extends Consumer<String> {
    NoteListener NONE = message -> {};

    void add(Message message);

    @Override
    default void accept(String text) {
        add(MessageText.of(text));
    }
}
