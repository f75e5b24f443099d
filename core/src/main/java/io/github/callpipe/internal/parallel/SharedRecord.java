package io.github.callpipe.internal.parallel;

import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.util.List;

/** A progress record that several connections maintain together. */
public interface SharedRecord {
    /** This instance serves a run that records no progress. */
    SharedRecord NONE = new SharedRecord() {};

    /**
     * Returns the participants in each commit of a connection, which happens before the connection's rows are put in
     * order.
     */
    default List<Participant> of(int index, Worker worker, RowProgram program) {
        return List.of();
    }

    /**
     * Reports that these rows, which follow the previously reported rows, are now the last rows in the sinks. No other
     * thread writes to the sinks during the call.
     *
     * @param given the results of the rows
     */
    default void written(List<Input> rows, UnitOfWork given) throws IOException {}
}
