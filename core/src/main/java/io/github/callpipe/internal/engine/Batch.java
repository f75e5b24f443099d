package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Text;
import java.util.List;

/** Rows that go to the server together, the way they go, and what is known of what they run. */
record Batch(List<Input> rows, RunMode mode, Hints hints) {
    Input first() {
        return rows.get(0);
    }

    Text.Rows range() {
        return Text.rows(first().number(), rows.get(rows.size() - 1).last());
    }

    /** Whether a call that goes alone may keep work whatever becomes of its transaction. */
    boolean mayKeepWork() {
        return mode == RunMode.AUTO_COMMIT || hints.mayKeepWork();
    }
}
