package io.github.callpipe.internal.config;

import io.github.callpipe.Database;
import io.github.callpipe.Message;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Sink;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.ZoneId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a front end lends to a job: its streams, its environment, and its user. */
public interface Surroundings extends Listener {
    /** Asks the user. Null if there is nobody to ask. */
    @Nullable
    String password(String question);

    default void note(String text) {
        note(Message.of(text));
    }

    InputStream in();

    OutputStream out();

    /** Whether standard output is a terminal. */
    boolean showsTables();

    /** Rows as a table for people, on standard output. */
    Sink table();

    Map<String, String> environment();

    /** The user's own, for the dates in templates. */
    ZoneId zone();

    /** A new demo database. */
    Database demo();
}
