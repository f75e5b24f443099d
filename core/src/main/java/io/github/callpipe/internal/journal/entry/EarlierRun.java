package io.github.callpipe.internal.journal.entry;

import io.github.callpipe.internal.job.RowNumberSet;
import org.jspecify.annotations.Nullable;

/**
 * The state that earlier runs have left under a checkpoint.
 *
 * @param entry the stored entry, or null if there is nothing to resume
 * @param inDoubt the rows whose outcome was not recorded
 */
public record EarlierRun(
        @Nullable CheckpointEntry entry, JournalBacklog backlog, CheckpointRowLists kept, RowNumberSet inDoubt)
        implements AutoCloseable {

    public static EarlierRun none() {
        return new EarlierRun(null, JournalBacklog.empty(), CheckpointRowLists.none(), RowNumberSet.NONE);
    }

    /** Returns whether any row has, or may have, an outcome. */
    public boolean hasRows() {
        return entry != null
                && (entry.lastRow() > 0
                        || entry.finished()
                        || backlog.hasRows()
                        || !inDoubt.isEmpty()
                        || entry.detail(CheckpointEntry.LAST_ROW_BEFORE_RETRY) != null);
    }

    @Override
    public void close() {
        backlog.close();
        kept.close();
    }
}
