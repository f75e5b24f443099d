package io.github.callpipe.internal.journal.marks;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RecoveredRows;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.keys.PlannedInput;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.Spool;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Defines how a checkpoint identifies the rows that are done: by a single position, by positions in each file, or by
 * keys.
 */
public interface ProgressMarks extends AutoCloseable {
    /** Summarises the rows whose output has been written. A tally is immutable, and may be created on any thread. */
    interface ProgressTally {
        /** @param successes what is known about each of the rows that are not rejects, in the same order */
        ProgressTally plus(Stream<WorkRow> rows, RejectedRows rejects, Iterator<RowSuccess> successes);

        /** Returns the value for {@link CheckpointEntry#rowSummary}. */
        String summary();

        /** Returns further details for the checkpoint's entry. */
        default Map<String, Object> details() {
            return Map.of();
        }

        /** Returns false if it is certain that no row has left work in the database. */
        default boolean hasWork() {
            return true;
        }

        /** Returns the last row that had an outcome when the run began. A retry processes rows up to that row again. */
        default long lastRowWithOutcome() {
            return 0;
        }

        /** Writes any further state in the open transaction. */
        default void store(TrackedConnection link) throws SQLException {}

        /** Is called when the transaction of {@link #store} has been committed. */
        default void afterStoreCommitted() {}
    }

    /**
     * Says how far the outputs have been written.
     *
     * @param lastRow the last written row, in this run's numbering
     * @param rows the number of rows that are done, across all runs
     */
    record WrittenProgress(long lastRow, long rows, long rejected, ProgressTally tally) {
        /** Returns the starting point of a series whose outputs receive the given rows at the start. */
        static WrittenProgress ofSeries(EarlierRun earlier, UnitOfWork first, ProgressTally progressTally) {
            CheckpointEntry entry = earlier.entry();
            return new WrittenProgress(
                    0,
                    (entry == null ? 0 : entry.lastRow()) + first.rowCount(),
                    (entry == null ? 0 : entry.rejected()) + first.rejects.size(),
                    progressTally);
        }
    }

    /**
     * Returns a value that must be unchanged for a run to resume, even with different steps. It is empty for a
     * checkpoint by position.
     */
    default String kind() {
        return "";
    }

    /** See {@link SeriesState#folder}. */
    default String folder() {
        return "";
    }

    /** Returns what, apart from the steps, must be unchanged for a run to resume. */
    List<Object> identityParts(List<Field> input);

    /**
     * Returns whether a later run may have different input, which makes the checkpoint a series (see {@link SeriesState}).
     */
    default boolean isSeries() {
        return true;
    }

    /**
     * Returns the mark that identifies the row.
     *
     * @param withValues whether the row's values are needed to build its output or its reject
     */
    RowFingerprint markOf(WorkRow row, boolean withValues);

    /** Returns the order in which the journal's rows appear in the input. */
    default Comparator<RowFingerprint> order() {
        return RowFingerprint.BY_NUMBER;
    }

    /**
     * Ensures that the queue returns no row that is done, except for rows that must keep their position in the output.
     *
     * @param earlier the earlier run, all of whose journal rows go to {@code recovered} unless the outputs already
     *     have them
     * @return the progress including the rows that are written at the start, or null if there is nothing to run
     */
    @Nullable
    WrittenProgress skipCompletedRows(
            RowQueue queue, PlannedInput input, EarlierRun earlier, RecoveredRows recoveredRows)
            throws IOException, SQLException;

    /**
     * Returns whether this run retries all earlier rejects, so that its own rejects replace them. Call this after
     * {@link #skipCompletedRows}.
     */
    default boolean replacesRejects() {
        return false;
    }

    /** Returns the records that these rows add to the checkpoint's list of rejected rows. */
    default Spool recordsOfRejects(Stream<WorkRow> rows, RejectedRows rejects) {
        return new Spool();
    }

    /** Returns the files that no later run will need. Call this when a run over a folder has ended. */
    default Collection<String> filesToArchive(MultiFileSource files, boolean isComplete) throws SQLException {
        return isComplete ? files.fileNames() : List.of();
    }

    /** Deletes, in the open transaction, whatever an earlier checkpoint with the same name has left. */
    default void deleteStoredMarks() throws SQLException {}

    /**
     * Is called when several connections are about to run rows, so that the run's own connection is no longer free
     * between batches.
     */
    default void prepareForParallelRun() throws SQLException {}

    /** Returns the participant in each commit of the worker's connection. */
    default CommitParticipant participantFor(RunWorker runWorker) {
        return new CommitParticipant() {};
    }

    @Override
    default void close() {}
}
