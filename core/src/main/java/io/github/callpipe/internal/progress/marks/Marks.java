package io.github.callpipe.internal.progress.marks;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.entry.Series;
import io.github.callpipe.internal.progress.keys.PlannedInput;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Spool;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a checkpoint tells which rows are done: by one position, by positions in each file, or by keys. */
public interface Marks extends AutoCloseable {
    /** What is known of the rows whose output is written. It never changes, and may be made on any thread. */
    interface Tally {
        Tally plus(Stream<Input> rows, RejectedRows rejects);

        /** For {@link CheckpointEntry#rows}. */
        String summary();

        /** What else the checkpoint's entry is to have. */
        default Map<String, Object> details() {
            return Map.of();
        }

        /** False if it is sure that no row has left work in the database. */
        default boolean hasWork() {
            return true;
        }

        /** The last row that had an outcome when the run began. A retry goes through earlier rows. */
        default long through() {
            return 0;
        }

        /** Writes what else there is to record, in the open transaction. */
        default void store(Link link) throws SQLException {}

        /** That transaction is committed. */
        default void stored() {}
    }

    /**
     * How far the outputs have got.
     *
     * @param lastRow in this run's numbers
     * @param rows how many are done, in all runs
     */
    record Reach(long lastRow, long rows, long rejected, Tally tally) {
        /** For a series whose outputs are given these rows at the start. */
        static Reach ofSeries(EarlierRun earlier, UnitOfWork first, Tally tally) {
            CheckpointEntry entry = earlier.entry();
            return new Reach(
                    0,
                    (entry == null ? 0 : entry.lastRow()) + first.rows(),
                    (entry == null ? 0 : entry.rejected()) + first.rejects.size(),
                    tally);
        }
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
     * @param earlier the rows of whose journal all go to {@code recovered}, unless the outputs have them
     * @return the reach with the rows that are to be written first; null if there is nothing to run
     */
    @Nullable
    Reach skipDone(RowQueue queue, PlannedInput input, EarlierRun earlier, Recovered recovered)
            throws IOException, SQLException;

    /** After {@link #skipDone}: whether this run takes up all earlier rejects, so that its own are to replace them. */
    default boolean replacesRejects() {
        return false;
    }

    /** What the checkpoint's list of rejected rows gains from these rows. */
    default Spool recordsOfRejects(Stream<Input> rows, RejectedRows rejects) {
        return new Spool();
    }

    /** Once a run over a folder is over: the files that no later run will need. */
    default Collection<String> filesToArchive(SeveralSources files, boolean isComplete) throws SQLException {
        return isComplete ? files.names() : List.of();
    }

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
