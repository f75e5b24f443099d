package io.github.callpipe.internal.progress;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.row.Input;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a checkpoint tells which rows are done: by one position, by positions in each file, or by keys. */
interface Marks extends AutoCloseable {
    /** What is known of the rows whose output is written. It never changes, and may be made on any thread. */
    interface Tally {
        Tally plus(Stream<Input> rows);

        /** For the checkpoint's own row. */
        String summary();

        /** Writes what else there is to record, in the open transaction. */
        default void store(Link link) throws SQLException {}

        /** That transaction is committed. */
        default void stored() {}
    }

    /** What must be as it was for a run to go on, even with other steps; empty for a position. */
    default String kind() {
        return "";
    }

    /** See {@link Series#folder}. */
    default String folder() {
        return "";
    }

    /** What must be as it was for a run to go on, besides the steps. */
    List<Object> identity(List<Field> input);

    /** Whether a later run may have other input, so that the checkpoint is a {@link Series}. */
    default boolean neverFinishes() {
        return true;
    }

    /** @param withValues whether the row's values are needed to make its output, or its reject */
    RowMark mark(Input row, boolean withValues);

    /** The order in which the input has the rows of the journal. */
    default Comparator<RowMark> order() {
        return RowMark.BY_NUMBER;
    }

    /**
     * Sees to it that the queue gives no row that is done, but for those that must keep their place.
     *
     * @param entry null if there is nothing to resume
     * @param backlog all of whose rows go to {@code recovered}, unless the outputs have them
     * @return the tally with the rows that are to be written first; null if there is nothing to run
     */
    @Nullable
    Tally skipDone(
            RowQueue queue,
            List<Field> input,
            CheckpointTable.@Nullable Entry entry,
            Backlog backlog,
            Recovered recovered,
            Worker worker)
            throws IOException, SQLException;

    /** Deletes what an earlier checkpoint of the same name has left, in the open transaction. */
    default void forget() throws SQLException {}

    /** Several connections are about to run rows, so the run's own is no longer free between batches. */
    default void share() throws SQLException {}

    /** What takes part in each commit of a connection. */
    default Participant on(Worker worker) {
        return new Participant() {};
    }

    @Override
    default void close() {}
}
