package io.github.callpipe.internal.io;

import io.github.callpipe.internal.value.Field;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes rows a transaction at a time. Rows show only once their work is committed. */
public interface Sink {
    /** What messages call it. */
    String name();

    /** Refuses fields that it could not take. Comes before any sink is opened, with the fields known by then. */
    default void check(List<Field> fields) {}

    /** Whether a row may end in a map of further columns, as {@link io.github.callpipe.internal.step.Shape#takeLateColumns} makes it. */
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

    void committed() throws IOException;

    void undone() throws IOException;

    default void close() throws IOException {}
}
