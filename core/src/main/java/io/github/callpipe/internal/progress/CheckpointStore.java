package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Where a checkpoint is kept. Making one keeps other runs from it. By default it is only read, as in a dry run. */
interface CheckpointStore extends AutoCloseable {
    /**
     * What a run begins with.
     *
     * @param known takes the outcomes that a new connection finds in the journal
     * @param lastInPlace the last row that still needs the earlier journal, or 0
     * @param continued the new entries of the runs that this one continues, by their names
     * @param keepsOutput false if the run has no output that could lack a row
     */
    record Start(
            EarlierRun earlier,
            OutputTracker outputs,
            EntryFormat format,
            KnownOutcomes known,
            long lastInPlace,
            Map<String, CheckpointEntry> continued,
            boolean keepsOutput,
            RowProgram program) {}

    /** Once this returns, no earlier run can commit another row. */
    default void takeOver() throws SQLException {}

    EarlierRun read(Comparator<RowMark> order) throws SQLException;

    /** What the checkpoints that this one {@link CheckpointName#continues} have, by their names. */
    default Map<String, EarlierRun> relatives() throws SQLException {
        return Map.of();
    }

    /** For after the run. */
    default void replaceRelatives(Map<String, CheckpointEntry> entries) throws SQLException, IOException {}

    /** Whether it shares the fate of each commit, and so can tell what became of one whose answer was lost. */
    default boolean commitsWithWork() {
        return false;
    }

    /** As {@link Progress#begin}. */
    default List<Participant> begin(Start start) throws SQLException, IOException {
        return List.of();
    }

    default void startIsCommitted() throws IOException {}

    default SharedRecord share(int connections) throws SQLException {
        return SharedRecord.NONE;
    }

    /**
     * The run has ended early, and its open work is rolled back.
     *
     * @param inDoubt rows that the next run must not simply run again, and of which the journal says nothing
     * @return whether the checkpoint has been moved to the last row that the outputs got in order
     */
    default boolean afterEarlyEnd(RowSet inDoubt) {
        return false;
    }

    /** Changes the stored entry, and deletes the kept rows that it no longer names. */
    default void amend(UnaryOperator<CheckpointEntry> change) throws SQLException, IOException {}

    default void remove() throws SQLException, IOException {}

    @Override
    default void close() {}
}
