package io.github.callpipe.internal.formats.table;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads the lines of a tabular file, starting with the first. */
public interface TableLineReader extends Closeable {
    /** Returns null at the end of the input. */
    @Nullable
    TableLine next() throws IOException;

    @Override
    default void close() throws IOException {}

    /** Opens the same lines again from the start. */
    interface TableLineReopener {
        TableLineReader open() throws IOException;
    }
}
