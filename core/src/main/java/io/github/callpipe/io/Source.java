package io.github.callpipe.io;

import io.github.callpipe.Message;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.value.mapping.ObjectSource;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Supplies input rows in order. A source serves one run, and must be closed by whoever created it. */
public interface Source extends Closeable {
    /**
     * Returns a source whose rows are maps, records or beans. For a collection, the fields are the keys or properties
     * of all items; otherwise they are those of the first item. A value is text, a number, a boolean, bytes, a
     * {@code java.time} value, an enum, a UUID, {@link Json}, or a list, array, map or record of such values.
     */
    static Source of(Iterable<?> items) {
        return new ObjectSource(items);
    }

    /** Works like {@link #of(Iterable)}. Closing the source closes the stream. */
    static Source of(Stream<?> items) {
        return new ObjectSource(items);
    }

    /**
     * Returns a source of these rows, each of which must have a value for every field.
     *
     * @param count the number of rows
     */
    static Source of(List<Field> fields, Iterator<@Nullable Object[]> rows, long count) {
        return new Source() {
            private long given;

            @Override
            public List<Field> fields() {
                return fields;
            }

            @Override
            public @Nullable InputRow next() {
                if (!rows.hasNext()) {
                    return null;
                }
                given++;
                return new InputRow(rows.next());
            }

            @Override
            public boolean isBlank() {
                return count == 0 && fields.isEmpty();
            }

            @Override
            public double progress() {
                return (double) given / Math.max(1, count);
            }

            @Override
            public long rowCount() {
                return count;
            }
        };
    }

    /**
     * Concatenates several sources, such as files, in the order of their names. Each source may have its own fields, in
     * its own order. Messages and rejects then name the source, and count rows from its start.
     *
     * @param sources the sources by name; each is opened more than once, the first time to read its fields
     * @param nameField the name of an extra field that holds the source's name, or null for no such field
     */
    static Source ofFiles(Map<String, Supplier<Source>> sources, @Nullable String nameField) {
        return new MultiFileSource(sources, nameField, null, FolderOwner.NONE);
    }

    /**
     * Works like {@link #ofFiles}, for sources that appear, grow and disappear between runs. A checkpoint records each
     * source by its name, and never finishes.
     *
     * @param folder the folder that the names are relative to. A checkpoint refuses a change to a folder above or
     *     below this one, because that would rename every file.
     */
    static Source ofFolder(Path folder, Map<String, Supplier<Source>> sources, @Nullable String nameField) {
        return ofFolder(folder, sources, nameField, FolderOwner.NONE);
    }

    /** Works like {@link #ofFolder(Path, Map, String)}, for a caller that moves files out of the folder. */
    static Source ofFolder(
            Path folder, Map<String, Supplier<Source>> sources, @Nullable String nameField, FolderOwner owner) {
        return new MultiFileSource(sources, nameField, folder.toAbsolutePath().normalize(), owner);
    }

    /** The callbacks of whoever manages a drop folder. */
    interface FolderOwner {
        FolderOwner NONE = new FolderOwner() {};

        /** Returns whether a new file may run even though it begins with all the rows of another file. */
        default boolean allowsDuplicates() {
            return false;
        }

        /**
         * Returns whether the owner wants to be told which files are {@link #done}, in order to move them away. A later
         * file with different rows may then reuse the same name.
         */
        default boolean archives() {
            return false;
        }

        /** Signals that the run's named checkpoint has recorded all the rows that were read from this file. */
        default void done(String name) {}

        /** Signals that the run is about to be refused because of this file, and might proceed without the file. */
        default void refused(String name, Message reason) {}
    }

    /** A source in which each row represents a range of rows of another source. */
    interface Derived extends Source {
        /** Returns the 1-based number of the first row of the other source that the most recent row represents. */
        long firstRow();

        long lastRow();

        /** Returns the rows that the most recent row represents, by field name, with the values that a job reads. */
        List<Map<String, @Nullable Object>> inputRows();
    }

    List<Field> fields();

    /** Returns the next row, or null at the end. An exception means that no further row can be read. */
    @Nullable
    InputRow next() throws IOException;

    /** Returns whether the source is completely empty: it has no rows, and nothing that defines its fields. */
    default boolean isBlank() {
        return false;
    }

    /**
     * Returns whether {@link #next} may block on another program. No transaction stays open during such a wait, unless
     * the job asks for that.
     */
    default boolean isPipe() {
        return false;
    }

    /** Returns whether {@link #next} may be called from another thread, and whether doing so is worthwhile. */
    default boolean readsAhead() {
        return isPipe();
    }

    /** Returns the number of rows if it is known without reading them, and otherwise -1. */
    default long rowCount() {
        return -1;
    }

    /** Returns the fraction that has been read, from 0 to 1, or -1 if the length is unknown. */
    default double progress() {
        return -1;
    }

    @Override
    default void close() throws IOException {}
}
