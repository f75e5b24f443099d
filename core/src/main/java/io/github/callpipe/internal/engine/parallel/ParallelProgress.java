package io.github.callpipe.internal.engine.parallel;

import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.util.List;

/** A progress record that several connections maintain together. */
public interface ParallelProgress {
    /** This instance serves a run that records no progress. */
    ParallelProgress NONE = new ParallelProgress() {};

    /**
     * Returns the participants in each commit of a connection, which happens before the connection's rows are put in
     * order.
     */
    default List<CommitParticipant> participantsFor(int index, RunWorker runWorker, RowProgram program) {
        return List.of();
    }

    /**
     * Reports that these rows, which follow the previously reported rows, are now the last rows in the sinks. No other
     * thread writes to the sinks during the call.
     *
     * @param given the results of the rows
     */
    default void afterRowsWritten(List<WorkRow> rows, UnitOfWork given) throws IOException {}
}
