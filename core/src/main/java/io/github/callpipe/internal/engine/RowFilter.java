package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.plan.row.WorkRow;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which input rows run at all. The filter sees each row once, in order, on the thread that reads the queue. */
public interface RowFilter {
    /** Announces the rows that will be filtered next, so that they can be looked up together. */
    void prefetch(List<WorkRow> rows) throws SQLException;

    /** Returns the number of the earlier row whose outcome decides whether this row runs, or 0. */
    long dependsOnRow(WorkRow row);

    /** Returns the row as it should run, or null to skip it. */
    @Nullable
    WorkRow filter(WorkRow row);

    /** Returns whether the row has the same key as a row that has run but may still be rolled back. */
    boolean repeatsUncommittedRow(WorkRow row);

    /** Announces that a skipped row will be filtered again. */
    void unskip(WorkRow row);

    /** Reports the outcome of a row, again if the row is replayed. Any thread may call this method. */
    void recordOutcome(WorkRow row, boolean succeeded);
}
