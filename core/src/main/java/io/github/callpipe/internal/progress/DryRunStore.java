package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.tables.CheckpointTable;
import io.github.callpipe.internal.progress.tables.OwnTable;
import io.github.callpipe.internal.progress.tables.OwnTables;
import java.sql.SQLException;
import java.util.Comparator;

/**
 * Reads a checkpoint from the database's tables for a dry run. It takes no lock, creates no table and changes nothing.
 */
record DryRunStore(JobConnection connection, OwnTables tables, CheckpointName name) implements CheckpointStore {
    @Override
    public EarlierRun read(Comparator<RowMark> order) throws SQLException {
        Link link = connection.link();
        OwnTable checkpoints = name.isGiven()
                ? tables.find(OwnTable.Kind.CHECKPOINT)
                : tables.readable(OwnTable.Kind.CHECKPOINT.tableName());
        CheckpointEntry entry =
                checkpoints == null ? null : new CheckpointTable(link, checkpoints, name.text()).glance();
        if (entry == null) {
            return EarlierRun.none();
        } else if (entry.hasParts()) {
            throw CheckpointName.refusal(
                    name.subject()
                            + " is from a run on several connections of an earlier release, which only a real run can take over.");
        }
        OwnTable journal = tables.find(OwnTable.Kind.JOURNAL);
        if (journal == null) {
            return new EarlierRun(entry, Backlog.empty(), KeptRows.none(), RowSet.NONE);
        }
        JournalTable entries = JournalTable.of(journal, name.text());
        return entries.earlierRun(link, entry, entries.spans(link), order);
    }
}
