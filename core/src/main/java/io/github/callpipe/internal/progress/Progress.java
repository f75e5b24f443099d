package io.github.callpipe.internal.progress;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record of what is done, kept in the job's own database and written in the transaction of the work, so that the two
 * cannot disagree. Its marks are those of a {@link Checkpoint}, or else only keys ({@link RowKeys}, {@link
 * RequestKey}). Making one makes its table if that is missing, and keeps other runs from the record. A run then calls these methods in their order here, and takes it into each commit after the sinks.
 */
public interface Progress extends Participant, AutoCloseable {
    /** For a run that keeps no record. */
    Progress NONE = unit -> {};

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

    /**
     * Takes the rows that are done out of the queue. No output is touched.
     *
     * @return false if there is nothing to run
     */
    default boolean passOverDone(RowQueue queue, List<Field> input, OutputFields output, Worker worker)
            throws IOException, SQLException {
        return true;
    }

    /** The program, with the outcome of any row that it need not run again. */
    default RowProgram around(RowProgram program) {
        return program;
    }

    /** Comes once the sinks are open, before any row is added to them. */
    default void begin(List<SinkWriter> writers, UnitOfWork.Form form) throws IOException, SQLException, EarlyEnd {}

    /** Commits what the run has done so far, so that several connections can go on from there. */
    default SharedRecord share(int connections) throws IOException, SQLException {
        return SharedRecord.NONE;
    }

    @Override
    default void committed() throws EarlyEnd {}

    /** The database has undone what was written. */
    @Override
    default void undone() throws IOException {}

    /** After a run that ended early: whether another has recorded some of the same marks in the meantime. */
    default boolean wasOvertaken() throws SQLException {
        return false;
    }

    /** The run is over, and its outputs are closed. It never throws. */
    default void ended(RunTotals totals, int exitCode, @Nullable String error) {}

    @Override
    default void close() {}
}
