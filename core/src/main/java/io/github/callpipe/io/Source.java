package io.github.callpipe.io;

import io.github.callpipe.Message;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.mapping.ObjectSource;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Input rows, in order. A source serves one run, and whoever made it closes it. */
public interface Source extends Closeable {
    /**
     * Maps, records or beans as rows. The fields are the keys or properties of all items of a collection, else those of
     * the first. A value is text, a number, a truth value, bytes, a {@code java.time} value, an enum, a UUID, {@link Json},
     * or a list, array, map or record of those.
     */
    static Source of(Iterable<?> items) {
        return new ObjectSource(items);
    }

    /** As {@link #of(Iterable)}. Closing the source closes the stream. */
    static Source of(Stream<?> items) {
        return new ObjectSource(items);
    }

    /**
     * These rows, of which each has a value for every field.
     *
     * @param count how many there are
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
        };
    }

    /**
     * Several sources, such as files, in the order of their names. Each may have its own fields, in its own order. Messages and
     * rejects then name the source, and count rows from its start.
     *
     * @param sources each is opened more than once, first for its fields
     * @param nameField a field to add, which holds the name; or null
     */
    static Source ofFiles(Map<String, Supplier<Source>> sources, @Nullable String nameField) {
        return new SeveralSources(sources, nameField, null, FolderOwner.NONE);
    }

    /** As {@link #ofFiles}, for sources that come, grow and go between runs. A checkpoint records each by its name, and never finishes.
     *
     * @param folder what the names are relative to. A checkpoint refuses a change to a folder above or below it, which would rename every file.
     */
    static Source ofFolder(Path folder, Map<String, Supplier<Source>> sources, @Nullable String nameField) {
        return ofFolder(folder, sources, nameField, FolderOwner.NONE);
    }

    /** As {@link #ofFolder(Path, Map, String)}, for a caller who moves files away. */
    static Source ofFolder(
            Path folder, Map<String, Supplier<Source>> sources, @Nullable String nameField, FolderOwner owner) {
        return new SeveralSources(sources, nameField, folder.toAbsolutePath().normalize(), owner);
    }

    /** Whoever looks after a drop folder. */
    interface FolderOwner {
        FolderOwner NONE = new FolderOwner() {};

        /** Whether a new file may run though it begins with all the rows of another. */
        default boolean allowsDuplicates() {
            return false;
        }

        /** Whether it wants to be told of files that are {@link #done}, to move them away. A later file with other rows may then bring the same name. */
        default boolean archives() {
            return false;
        }

        /** The run's named checkpoint has recorded all the rows that were read from this file. */
        default void done(String name) {}

        /** The run is about to be refused because of this file, and might go ahead without it. */
        default void refused(String name, Message reason) {}
    }

    /** A source whose rows each stand for some rows of another. */
    interface Derived extends Source {
        /** Of the other source's rows that the last row stands for, from 1. */
        long firstRow();

        long lastRow();
    }

    List<Field> fields();

    /** The next row, or null at the end. An exception means that no further row can be read. */
    @Nullable
    InputRow next() throws IOException;

    /** Whether there is nothing at all: no row, and nothing that tells the fields. */
    default boolean isBlank() {
        return false;
    }

    /** Whether {@link #next} may wait for another program. No transaction stays open for such a wait, unless the job asks for that. */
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
}
