package io.github.callpipe.internal.formats.table;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The lines of a table's file, from its first. */
public interface Lines extends Closeable {
    /** Null at the end. */
    @Nullable
    Line next() throws IOException;

    @Override
    default void close() throws IOException {}

    /** Opens the same lines anew. */
    interface Opener {
        Lines open() throws IOException;
    }
}
