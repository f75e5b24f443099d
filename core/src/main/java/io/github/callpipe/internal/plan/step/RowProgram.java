package io.github.callpipe.internal.plan.step;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.SQLException;
import java.util.List;

/** Everything that a job does to a row, in the form that the run loop executes for each batch. */
public interface RowProgram {
    OutputFields outputFields();

    RoutineHints hints();

    /** Returns whether the SQL depends on the row, in which case {@link #hints(Input)} must be called for each row. */
    default boolean variesByRow() {
        return false;
    }

    default RoutineHints hints(WorkRow row) throws SQLException {
        return hints();
    }

    BatchSupport batching();

    /** Returns whether a row needs several statements, so that only a transaction makes its work atomic. */
    default boolean hasMultipleStatements() {
        return false;
    }

    /**
     * Does the work that a row needs before it is sent. This method runs in advance on another thread, and must not use
     * the connection.
     */
    default WorkRow prepareRow(WorkRow row) {
        return row;
    }

    /** Returns the routines that the program is known to call. */
    default List<Routine> routines() {
        return List.of();
    }

    /** Has the database validate the program's SQL without running it. */
    default void validateOnServer() throws SQLException {}

    /**
     * Runs the rows in order, and reports each row's outcome. The method may stop early, but not before the first row.
     * If it throws anything, including {@link BadValueException} or {@link StepFailure}, the caller must roll back everything
     * that it did and reported.
     */
    void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener) throws SQLException;
}
