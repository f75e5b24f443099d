package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.progress.entry.Backlog;
import org.jspecify.annotations.Nullable;

/**
 * What earlier runs have left under a checkpoint.
 *
 * @param entry null if there is nothing to resume
 * @param inDoubt rows whose outcome nobody has recorded
 */
record EarlierRun(@Nullable CheckpointEntry entry, Backlog backlog, KeptRows kept, RowSet inDoubt)
        implements AutoCloseable {

    static EarlierRun none() {
        return new EarlierRun(null, Backlog.empty(), KeptRows.none(), RowSet.NONE);
    }

    /** Whether any row has an outcome, or may have. */
    boolean hasRows() {
        return entry != null
                && (entry.lastRow() > 0
                        || entry.finished()
                        || backlog.hasRows()
                        || !inDoubt.isEmpty()
                        || entry.detail(RowSums.THROUGH) != null);
    }

    @Override
    public void close() {
        backlog.close();
        kept.close();
    }
}
