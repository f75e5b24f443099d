package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.List;

/**
 * A batch holds the rows that are sent to the server together, the mode in which they are sent, and the hints about the
 * SQL that they run.
 */
record Batch(List<WorkRow> rows, RunMode mode, RoutineHints hints) {
    WorkRow first() {
        return rows.get(0);
    }

    MessageText.RowReference range() {
        return MessageText.rows(first().number(), rows.get(rows.size() - 1).lastRowNumber());
    }

    /**
     * Returns whether a call that is sent alone may leave work in the database even if its transaction is rolled back.
     */
    boolean mayKeepWork() {
        return mode == RunMode.AUTO_COMMIT || hints.maySurviveRollback();
    }
}
