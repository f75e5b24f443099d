package io.github.callpipe.internal.io;

import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.value.Field;
import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Input rows, in order. */
public interface Source extends Closeable {
    List<Field> fields();

    /** Whether there is nothing at all: no row, and nothing that tells the fields. */
    default boolean isBlank() {
        return false;
    }

    /** The next row, or null at the end. An exception means that no further row can be read. */
    @Nullable
    Input next() throws IOException;

    /** Whether {@link #next} may wait for another program, and may be called from another thread. */
    default boolean isPipe() {
        return false;
    }

    /** The share that has been read, from 0 to 1, or -1 if the length is not known. */
    default double progress() {
        return -1;
    }

    @Override
    default void close() throws IOException {}

    /** What a job without input runs on: one row with no fields. */
    static Source once() {
        Iterator<Input> rows = List.of(new Input(1, new Object[0])).iterator();
        return new Source() {
            @Override
            public List<Field> fields() {
                return List.of();
            }

            @Override
            public @Nullable Input next() {
                return rows.hasNext() ? rows.next() : null;
            }
        };
    }
}
