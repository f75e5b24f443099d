package io.github.callpipe.internal.journal;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.JournalBacklog;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.journal.tables.CallpipeTables;
import io.github.callpipe.internal.journal.tables.CheckpointTable;
import java.sql.SQLException;
import java.util.Comparator;

/**
 * Reads a checkpoint from the database's tables for a dry run. It takes no lock, creates no table and changes nothing.
 */
record DryRunStore(JobConnection connection, CallpipeTables tables, CheckpointName name) implements CheckpointStore {
    @Override
    public EarlierRun read(Comparator<RowFingerprint> order) throws SQLException {
        TrackedConnection link = connection.link();
        CallpipeTable checkpoints = name.isUserSupplied()
                ? tables.find(CallpipeTable.CallpipeTableKind.CHECKPOINT)
                : tables.findReadable(CallpipeTable.CallpipeTableKind.CHECKPOINT.tableName());
        CheckpointEntry entry =
                checkpoints == null ? null : new CheckpointTable(link, checkpoints, name.text()).readWithoutLock();
        if (entry == null) {
            return EarlierRun.none();
        } else if (entry.hasParts()) {
            throw CheckpointName.refusal(
                    name.sentenceSubject()
                            + " is from a run on several connections of an earlier release, which only a real run can take over.");
        }
        CallpipeTable journal = tables.find(CallpipeTable.CallpipeTableKind.JOURNAL);
        if (journal == null) {
            return new EarlierRun(entry, JournalBacklog.empty(), CheckpointRowLists.none(), RowNumberSet.NONE);
        }
        JournalTable entries = JournalTable.of(journal, name.text());
        return entries.readEarlierRun(link, entry, entries.readEntryRanges(link), order);
    }
}
