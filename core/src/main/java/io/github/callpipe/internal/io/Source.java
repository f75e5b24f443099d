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

    /** Whether {@link #next} may wait for another program. */
    default boolean isPipe() {
        return false;
    }

    /** Whether {@link #next} may be called from another thread, and is worth that. */
    default boolean readsAhead() {
        return isPipe();
    }

    /** The share that has been read, from 0 to 1, or -1 if the length is not known. */
    default double progress() {
        return -1;
    }

    @Override
    default void close() throws IOException {}

    /** These rows, of which each has a value for every field. */
    static Source of(List<Field> fields, Iterator<@Nullable Object[]> rows, long count) {
        return new Source() {
            private long number;

            @Override
            public List<Field> fields() {
                return fields;
            }

            @Override
            public @Nullable Input next() {
                return rows.hasNext() ? new Input(++number, rows.next()) : null;
            }

            @Override
            public boolean isBlank() {
                return count == 0 && fields.isEmpty();
            }

            @Override
            public double progress() {
                return (double) number / Math.max(1, count);
            }
        };
    }
}
