package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.progress.keys.PlannedInput;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record of what is done, kept in the job's own database and written in the transaction of the work, so that the two
 * cannot disagree. It is a {@link Checkpoint}, or else only keys ({@link SharedKeys}, {@link RequestKey}). Making one makes its
 * tables if they are missing, and keeps other runs from the record. A run then calls these methods in their order here.
 */
public interface Progress extends AutoCloseable {
    /** For a run that keeps no record. */
    Progress NONE = new Progress() {};

    /**
     * Reads the record, once no other run can be adding to the outputs.
     *
     * @return false if that settles the run, so that nothing is to be planned
     */
    default boolean read(RunTotals totals) throws SQLException {
        return true;
    }

    /** Whether the work of an earlier run's before-loop hook stands, with rows after it. */
    default boolean isBegun() {
        return false;
    }

    /** The names that the input's fields had in the last run, where a later one has other input. */
    default List<String> earlierFields() {
        return List.of();
    }

    /** The rows that must pass through the run loop without being called. */
    default KnownOutcomes known() {
        return new KnownOutcomes();
    }

    /** Whether it needs to know which output rows each input row gave. */
    default boolean keepsOutcomes() {
        return false;
    }

    /** Whether it has a journal in the database, which can tell what became of a commit whose answer was lost. */
    default boolean commitsWithWork() {
        return false;
    }

    /**
     * Takes the rows that are done out of the queue. No output is touched.
     *
     * @param form for the rows that the outputs lack
     * @return false if there is nothing to run
     */
    default boolean skipDone(RowQueue queue, PlannedInput input, RowProgram program, UnitOfWork.Form form)
            throws IOException, SQLException {
        return true;
    }

    /** There is nothing to run. Gives the earlier rows to the sinks that each run makes anew, which are not open yet. */
    default void repeatOutput(List<SinkWriter> writers) throws IOException, SQLException, EarlyEnd {}

    /** The sinks have been opened, and the run is refused because one lacks a column. */
    default void afterRefusedColumns() {}

    /**
     * Comes once the sinks are open, before any row runs. What it writes is part of the first commit.
     *
     * @return what takes part in each commit of the run's own connection, after the sinks
     */
    default List<Participant> begin(List<SinkWriter> writers, RowProgram program)
            throws IOException, SQLException, EarlyEnd {
        return List.of();
    }

    /** That first commit has been made before any row. */
    default void startIsCommitted() throws IOException {}

    /** Lets several connections go on from here. */
    default SharedRecord share(int connections) throws SQLException {
        return SharedRecord.NONE;
    }

    /** The run has ended early, and its open work is rolled back. Its sinks are still open. */
    default void afterEarlyEnd(EarlyEnd end) {}

    /** After an early end: whether it is a checkpoint from which the next run can go on by itself. */
    default boolean isResumable() {
        return false;
    }

    /** After a run that ended early: whether another has recorded some of the same marks in the meantime. */
    default boolean wasOvertaken() throws SQLException {
        return false;
    }

    /** The run is over, and its outputs are closed. It never throws. */
    default void ended(RunTotals totals, int exitCode, @Nullable String error) {}

    @Override
    default void close() {}
}
