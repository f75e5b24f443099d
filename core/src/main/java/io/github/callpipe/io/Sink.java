package io.github.callpipe.io;

import io.github.callpipe.Row;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.mapping.ObjectSink;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes rows a transaction at a time: it prepares them, and is then told that their work was committed or undone. Rows
 * may show only once it is committed. A row's values are those of a {@link Row}, but that JSON is a {@link Json}.
 */
public interface Sink {
    /** Hands each row to the consumer, once its work is committed. */
    static Sink of(Consumer<? super Row> consumer) {
        return of(Row.class, consumer);
    }

    /**
     * As {@link #of(Consumer)}, with each row made into the type. A record's components and a bean's properties take the
     * fields of their names. A type for a single value, such as {@code Integer}, takes the last field. A value that does
     * not fit ends the run before its work is committed.
     */
    static <T> Sink of(Class<T> type, Consumer<? super T> consumer) {
        return new ObjectSink<>(type, consumer, () -> {});
    }

    /** What messages call it. */
    String name();

    /** Refuses fields that it could not take. Comes before any sink is opened, with the fields known by then. */
    default void check(List<Field> fields) {}

    /**
     * Comes before {@link #check}, for a sink that reads the input's text as numbers.
     *
     * @param inColumn whether the rows being prepared come from a file that shows a decimal comma in the column of this {@link Field#origin}
     */
    default void expectDecimalCommas(Predicate<String> inColumn) {}

    /** Whether a row may have one more value than there are fields: a map of the columns that first appeared after output had begun. */
    default boolean takesLateColumns() {
        return false;
    }

    /** Whether it needs to know which rows came from one input row. */
    default boolean wantsGroups() {
        return false;
    }

    /** Comes before {@link #prepare} if wanted: how many of its rows each input row gave, leaving out those that gave none. */
    default void groups(Iterator<Long> sizes) {}

    /** Keeps other runs from the destination until {@link #release}, or refuses because another has it. */
    default void claim() throws IOException {}

    /** Comes last, also if the sink was never opened. */
    default void release() throws IOException {}

    /**
     * Makes or empties the destination. Nothing before this touches it.
     *
     * @return the fields that it already has, if rows are added to earlier ones
     */
    default @Nullable List<String> open() throws IOException {
        return null;
    }

    /** Writes what comes before the rows, if that is not there yet. Not called while fields may still be learned. */
    default void begin(List<Field> fields) throws IOException {}

    /** Encodes the rows of the transaction that is about to commit, so that no value can fail afterwards. */
    void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException;

    /**
     * Whether another thread may prepare and write rows of these fields after their commit. The next commit waits for
     * that, so no row may fail to be encoded, and writing may not wait for another program.
     */
    default boolean takesAnyRow(List<Field> fields) {
        return false;
    }

    /**
     * Whether {@link #prepare} may refuse a row of these fields for its values. If so, Callpipe waits for it before it commits a
     * row that has written, which can take a round trip for each. If not, rows may be prepared after their commit.
     */
    default boolean mayRefuse(List<Field> fields) {
        return !takesAnyRow(fields);
    }

    void committed() throws IOException;

    void undone() throws IOException;

    default void close() throws IOException {}

    /**
     * Whether each run makes the destination anew, as it does a workbook or standard output. A checkpoint then keeps a copy of
     * the rows, and gives them again to a run that resumes. Otherwise rows are added to what the destination has.
     */
    default boolean isRewritten() {
        return false;
    }

    /** Comes before {@link #open} if the run adds to the output of an earlier one. A sink that would replace that output refuses. */
    default void resumeAtEnd() throws IOException {}

    /** A sink that a checkpoint can cut back to a mark. The rows after that mark are written again from the journal. */
    interface Resumable extends Sink {
        /** What tells this destination from any other, in a later run too. */
        String identity();

        /**
         * Refuses if the destination no
         * longer reaches the mark. Touches nothing: {@link #open} then cuts back to it.
         *
         * @param mark from an earlier run, or null to begin
         */
        void resumeAt(@Nullable String mark) throws IOException;

        /** As {@link #resumeAt}, to add to whatever the destination holds now. */
        @Override
        void resumeAtEnd() throws IOException;

        /** Whether it keeps what the destination had before the run, so that other runs may share that. */
        default boolean isShared() {
            return false;
        }

        /** For a shared one: whether the destination has more than it had at this mark. */
        default boolean hasRowsAfter(String mark) throws IOException {
            return false;
        }

        /** Makes the rows that were committed so far survive a crash, and tells where they end. */
        String mark() throws IOException;
    }

    /** A sink whose whole content is stored with an idempotency key, to be given again to a run that repeats the key. */
    interface Replayable extends Sink {
        /** @param format the sink's own name for the form of the bytes, of at most 10 characters */
        record Content(String format, byte[] bytes) {}

        /** All that has been prepared. An exception keeps it from being committed. */
        Content content() throws IOException;

        /** Takes the content of the earlier run, in place of any rows. */
        void replay(Content earlier);
    }
}
