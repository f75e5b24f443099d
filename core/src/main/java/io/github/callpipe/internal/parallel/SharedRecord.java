package io.github.callpipe.internal.parallel;

import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.step.RowProgram;
import java.io.IOException;
import java.util.List;

/** A record of progress that several connections keep together. */
public interface SharedRecord {
    /** For a run that keeps none. */
    SharedRecord NONE = new SharedRecord() {};

    /** What takes part in each commit of a connection, before its rows are put in order. */
    default List<Participant> of(int index, Worker worker, RowProgram program) {
        return List.of();
    }

    /**
     * These rows follow the last ones, and the sinks now end with them. No other thread writes to the sinks meanwhile.
     *
     * @param given what the rows gave
     */
    default void written(List<Input> rows, UnitOfWork given) throws IOException {}
}
