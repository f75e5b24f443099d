package io.github.callpipe.internal.journal;

import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.parallel.ParallelProgress;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Stores a checkpoint. Creating a store locks other runs out of the checkpoint. The default methods only read, as in a
 * dry run.
 */
interface CheckpointStore extends AutoCloseable {
    /**
     * The state with which a run starts.
     *
     * @param knownOutcomes receives the outcomes that a new connection finds in the journal
     * @param lastRowNeedingJournal the last row that still needs the earlier journal, or 0
     * @param continued the updated entries of the runs that this run continues, by name
     * @param keepsOutput false if the run has no output that could be missing a row
     */
    record RunStart(
            EarlierRun earlier,
            OutputTracker outputs,
            CheckpointEntryFactory format,
            KnownOutcomes knownOutcomes,
            long lastRowNeedingJournal,
            Map<String, CheckpointEntry> continued,
            boolean keepsOutput,
            RowProgram program) {}

    /** Once this returns, no earlier run can commit another row. */
    default void takeOver() throws SQLException {}

    EarlierRun read(Comparator<RowFingerprint> order) throws SQLException;

    /** Returns the state of the checkpoints that this checkpoint {@link CheckpointName#isContinuationOf}, by name. */
    default Map<String, EarlierRun> readContinuedRuns() throws SQLException {
        return Map.of();
    }

    /** Replaces the entries of the continued checkpoints. This is called after the run. */
    default void updateContinuedRuns(Map<String, CheckpointEntry> entries) throws SQLException, IOException {}

    /**
     * Returns whether the store commits atomically with the rows, and so can determine the outcome of a commit whose
     * acknowledgement was lost.
     */
    default boolean commitsAtomicallyWithRows() {
        return false;
    }

    /** See {@link ProgressRecorder#begin}. */
    default List<CommitParticipant> begin(RunStart runStart) throws SQLException, IOException {
        return List.of();
    }

    default void afterStartCommitted() throws IOException {}

    default ParallelProgress shareAmongConnections(int connections) throws SQLException {
        return ParallelProgress.NONE;
    }

    /**
     * Is called when the run has ended early and its open transaction has been rolled back.
     *
     * @param inDoubt the rows that the next run must not simply run again, and that the journal does not mention
     * @return whether the checkpoint has been advanced to the last row that the outputs received in order
     */
    default boolean afterEarlyEnd(RowNumberSet inDoubt) {
        return false;
    }

    /** Changes the stored entry, and deletes the kept rows that the entry no longer refers to. */
    default void amend(UnaryOperator<CheckpointEntry> change) throws SQLException, IOException {}

    default void remove() throws SQLException, IOException {}

    @Override
    default void close() {}
}
