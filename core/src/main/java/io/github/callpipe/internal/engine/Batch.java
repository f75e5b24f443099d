package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Text;
import java.util.List;

/**
 * A batch holds the rows that are sent to the server together, the mode in which they are sent, and the hints about the
 * SQL that they run.
 */
record Batch(List<Input> rows, RunMode mode, Hints hints) {
    Input first() {
        return rows.get(0);
    }

    Text.Rows range() {
        return Text.rows(first().number(), rows.get(rows.size() - 1).last());
    }

    /**
     * Returns whether a call that is sent alone may leave work in the database even if its transaction is rolled back.
     */
    boolean mayKeepWork() {
        return mode == RunMode.AUTO_COMMIT || hints.mayKeepWork();
    }
}
