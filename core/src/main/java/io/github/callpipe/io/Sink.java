package io.github.callpipe.io;

import io.github.callpipe.Row;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.value.mapping.ObjectSink;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Receives rows one transaction at a time. A sink first prepares the rows, and is then told whether their work was
 * committed or rolled back. The rows must not become visible before the commit. A row's values are the same as in a
 * {@link Row}, except that JSON is a {@link Json}.
 */
public interface Sink {
    /** Returns a sink that passes each row to the consumer once the row's work is committed. */
    static Sink of(Consumer<? super Row> consumer) {
        return of(Row.class, consumer);
    }

    /**
     * Works like {@link #of(Consumer)}, but converts each row to the type. A record's components and a bean's
     * properties take the fields of the same names. A single-value type, such as {@code Integer}, takes the last field.
     * A value that does not fit ends the run before its work is committed.
     */
    static <T> Sink of(Class<T> type, Consumer<? super T> consumer) {
        return new ObjectSink<>(type, consumer, () -> {});
    }

    /** Returns how messages refer to the sink. */
    String name();

    /**
     * Refuses fields that the sink could not accept. This is called before any sink is opened, with the fields that are
     * known by then.
     */
    default void check(List<Field> fields) {}

    /**
     * Tells a sink that parses the input's text as numbers where to expect decimal commas. This is called before
     * {@link #check}.
     *
     * @param inColumn tests whether the rows being prepared come from a file that uses a decimal comma in the
     *     column with this {@link Field#origin}
     */
    default void expectDecimalCommas(Predicate<String> inColumn) {}

    /**
     * Returns whether a row may have one more value than there are fields. The extra value is a map of the columns that
     * first appeared after output had started.
     */
    default boolean takesLateColumns() {
        return false;
    }

    /** Returns whether the sink needs to know which output rows came from the same input row. */
    default boolean wantsGroups() {
        return false;
    }

    /**
     * Receives the number of output rows that each input row produced, omitting input rows that produced none. This is
     * called before {@link #prepare}, and only if {@link #wantsGroups} returns true.
     */
    default void groups(Iterator<Long> sizes) {}

    /**
     * Locks the destination against other runs until {@link #release}, or refuses the run if another run holds the
     * lock.
     */
    default void claim() throws IOException {}

    /** Releases the destination. This is called last, even if the sink was never opened. */
    default void release() throws IOException {}

    /**
     * Creates or empties the destination. No earlier call modifies the destination.
     *
     * @return the fields that the destination already has if rows are appended to existing rows, and otherwise null
     */
    default @Nullable List<String> open() throws IOException {
        return null;
    }

    /**
     * Writes whatever precedes the rows, such as a header, unless it is already there. This is not called while further
     * fields may still be discovered.
     */
    default void begin(List<Field> fields) throws IOException {}

    /** Encodes the rows of the transaction that is about to commit, so that no value can fail afterwards. */
    void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException;

    /**
     * Returns whether another thread may prepare and write rows with these fields after their commit. The next commit
     * waits for that thread, so encoding must not fail for any row, and writing must not block on another program.
     */
    default boolean takesAnyRow(List<Field> fields) {
        return false;
    }

    /**
     * Returns whether {@link #prepare} may refuse a row with these fields because of its values. If so, Callpipe waits
     * for the sink before it commits a row that has written to the database, which can cost one round trip per row. If
     * not, rows may be prepared after their commit.
     */
    default boolean mayRefuse(List<Field> fields) {
        return !takesAnyRow(fields);
    }

    void committed() throws IOException;

    void undone() throws IOException;

    default void close() throws IOException {}

    /**
     * Returns whether each run recreates the destination, as with a workbook or standard output. If so, a checkpoint
     * keeps a copy of the rows, and writes them again when a run resumes. Otherwise rows are appended to the
     * destination.
     */
    default boolean isRewritten() {
        return false;
    }

    /**
     * Announces that the run appends to the output of an earlier run. This is called before {@link #open}. A sink that
     * would replace that output refuses the run.
     */
    default void resumeAtEnd() throws IOException {}

    /** A sink that a checkpoint can truncate to a mark. The rows after that mark are written again from the journal. */
    interface Resumable extends Sink {
        /** Returns text that distinguishes this destination from any other, and that stays the same in later runs. */
        String identity();

        /**
         * Refuses the run if the destination no longer extends to the mark. This method modifies nothing; {@link #open}
         * then truncates the destination to the mark.
         *
         * @param mark a mark from an earlier run, or null to start from the beginning
         */
        void resumeAt(@Nullable String mark) throws IOException;

        /** Works like {@link #resumeAt}, but appends to whatever the destination holds now. */
        @Override
        void resumeAtEnd() throws IOException;

        /**
         * Returns whether the sink keeps what the destination held before the run, so that other runs may share the
         * destination.
         */
        default boolean isShared() {
            return false;
        }

        /** Returns whether a shared destination holds more than it did at this mark. */
        default boolean hasRowsAfter(String mark) throws IOException {
            return false;
        }

        /** Makes the rows committed so far durable, and returns a mark for the position where they end. */
        String mark() throws IOException;
    }

    /**
     * A sink whose whole content is stored with an idempotency key, so that it can be replayed to a run that repeats
     * the key.
     */
    interface Replayable extends Sink {
        /**
         * The stored content of a sink.
         *
         * @param format the sink's own name for the format of the bytes, at most 10 characters long
         */
        record Content(String format, byte[] bytes) {}

        /** Returns everything that has been prepared. An exception prevents the commit. */
        Content content() throws IOException;

        /** Receives the earlier run's content instead of any rows. */
        void replay(Content earlier);
    }
}
