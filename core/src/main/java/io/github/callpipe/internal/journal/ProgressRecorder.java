package io.github.callpipe.internal.journal;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.parallel.ParallelProgress;
import io.github.callpipe.internal.journal.keys.PlannedInput;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/**
 * Records which work is done. The record is normally stored in the job's own database and written in the same
 * transaction as the work, so that the two cannot disagree. It is either a {@link Checkpoint} or only keys
 * ({@link LedgerProgress}, {@link RequestKeyProgress}). Creating an instance creates any missing tables and, except for
 * {@link LedgerProgress}, locks other runs out of the record. A run then calls the methods in the order in which they are
 * declared.
 */
public interface ProgressRecorder extends AutoCloseable {
    /** This instance serves a run that records no progress. */
    ProgressRecorder NONE = new ProgressRecorder() {};

    /**
     * Reads the record. This is called once no other run can be appending to the outputs.
     *
     * @return false if the record already answers the run, so that nothing needs to be planned
     */
    default boolean read(RunTotals totals) throws SQLException {
        return true;
    }

    /** Returns whether an earlier run has committed the work of the before-loop hook, and has rows after that hook. */
    default boolean isBeforeLoopDone() {
        return false;
    }

    /** Returns whether an earlier run has committed rows, or whether that is not known yet. */
    default boolean mayHaveEarlierRows() {
        return false;
    }

    /** Returns the input's field names from the last run, if later runs may have different input. */
    default List<String> earlierFieldNames() {
        return List.of();
    }

    /** Returns the outcomes of the rows that must pass through the run loop without being called. */
    default KnownOutcomes knownOutcomes() {
        return new KnownOutcomes();
    }

    /** Returns whether the record needs to know which output rows each input row produced. */
    default boolean needsRowOutcomes() {
        return false;
    }

    /**
     * Returns whether the record has a journal in the database, which can determine the outcome of a commit whose
     * acknowledgement was lost.
     */
    default boolean commitsAtomicallyWithRows() {
        return false;
    }

    /**
     * Removes the rows that are already done from the queue, without touching any output.
     *
     * @param form the options for the unit that collects the rows which the outputs lack
     * @return false if there is nothing to run
     */
    default boolean skipCompletedRows(
            RowQueue queue, PlannedInput input, RowProgram program, UnitOfWork.UnitOptions form)
            throws IOException, SQLException {
        return true;
    }

    /**
     * Is called if there is nothing to run. Writes the earlier rows to the sinks that each run rewrites, which are not
     * open yet.
     */
    default void replayEarlierOutput(List<SinkWriter> writers) throws IOException, SQLException, RunAbortedException {}

    /** Is called if the sinks have been opened and the run is refused because a sink lacks a column. */
    default void afterRefusedColumns() {}

    /**
     * Is called when the sinks are open, before any row runs. Whatever this method writes is part of the first commit.
     *
     * @return the participants that follow the sinks in each commit of the run's own connection
     */
    default List<CommitParticipant> begin(List<SinkWriter> writers, RowProgram program)
            throws IOException, SQLException, RunAbortedException {
        return List.of();
    }

    /** Is called if the first commit was made before any row ran. */
    default void afterStartCommitted() throws IOException {}

    /** Lets several connections record their progress from here on. */
    default ParallelProgress shareAmongConnections(int connections) throws SQLException {
        return ParallelProgress.NONE;
    }

    /**
     * Is called when the run has ended early and its open transaction has been rolled back. The sinks are still open.
     */
    default void afterEarlyEnd(RunAbortedException end) {}

    /** Returns, after an early end, whether this is a checkpoint that the next run can resume automatically. */
    default boolean isResumable() {
        return false;
    }

    /** Returns, after an early end, whether another run has meanwhile recorded some of the same work as done. */
    default boolean wasOvertaken() throws SQLException {
        return false;
    }

    /** Is called when the run is over and its outputs are closed. This method never throws. */
    default void afterRunEnded(RunTotals totals, Checkpoints.End end) {}

    @Override
    default void close() {}
}
