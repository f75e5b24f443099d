package io.github.callpipe.internal.step;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.BadValue;
import java.sql.SQLException;
import java.util.List;

public interface RowProgram {
    OutputFields shape();

    Hints hints();

    /** Whether what is run depends on the row, so that {@link #hints(Input)} must be asked. */
    default boolean variesByRow() {
        return false;
    }

    default Hints hints(Input row) throws SQLException {
        return hints();
    }

    Batching batching();

    /** Whether a row takes several statements, which only a transaction makes all or nothing. */
    default boolean hasParts() {
        return false;
    }

    /** Does ahead of time, on another thread, what a row needs before it is sent. It must not use the connection. */
    default Input ready(Input row) {
        return row;
    }

    /** The routines that it is known to call. */
    default List<Routine> routines() {
        return List.of();
    }

    /** Has the database look at what would be run, without running it. */
    default void prepare() throws SQLException {}



    /**
     * Runs the rows in order and reports each one's outcome. It may stop early, but not before the first row. If it
     * throws, be it {@link BadValue} or {@link StepFailure}, all that it did and reported is to be undone.
     */
    void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException;
}
