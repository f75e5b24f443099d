package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.tables.CheckpointTable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tracks one run's view of its row in the checkpoint table: what is stored there, and what an open or interrupted
 * transaction may store.
 */
final class CheckpointRecord {
    private record PendingWrite(OutputTracker.OutputPosition place, CheckpointEntry entry) {}

    private final CheckpointTable table;
    private final JournalTable journal;
    private final CheckpointEntryFactory format;
    private final CheckpointRowLists kept;
    private final boolean pooled;
    private long heartbeatCount;
    private volatile @Nullable CheckpointEntry stored;
    private volatile @Nullable PendingWrite pending;

    /**
     * Holds the write of the run's start until it is committed. A rollback either leaves that write intact or is
     * followed by repeating it.
     */
    private volatile @Nullable PendingWrite uncommittedStart;

    /**
     * Creates the view of a row.
     *
     * @param stored the stored entry, or null if the row must be inserted
     */
    CheckpointRecord(
            CheckpointTable table,
            JournalTable journal,
            CheckpointEntryFactory format,
            CheckpointRowLists kept,
            @Nullable CheckpointEntry stored) {
        this.table = table;
        this.journal = journal;
        this.format = format;
        this.kept = kept;
        this.stored = stored;
        this.pooled = table.link().pooler() != null;
    }

    /** Writes the row for a run's start, in the open transaction. */
    void writeStart(OutputTracker.OutputPosition place, boolean isResumed) throws SQLException, IOException {
        CheckpointEntry start =
                entry(place, isResumed ? SeriesState.SeriesPhase.WORKING : SeriesState.SeriesPhase.STARTED);
        CheckpointEntry before = stored;
        if (before == null) {
            table.insert(start);
        } else {
            table.update(before, start);
        }
        storeLists(table.link(), place);
        uncommittedStart = new PendingWrite(place, start);
        pending = uncommittedStart;
    }

    /** Writes the row in the open transaction, which may also contain the write of the run's start. */
    void write(TrackedConnection link, OutputTracker.OutputPosition place, boolean isEnd)
            throws SQLException, IOException {
        PendingWrite start = pending;
        CheckpointEntry before = start != null ? start.entry() : requireNonNull(stored);
        boolean hasRows = place.reach().lastRow() > 0 || before.phase() == SeriesState.SeriesPhase.WORKING;
        CheckpointEntry entry = entry(
                place,
                isEnd
                        ? SeriesState.SeriesPhase.ENDED
                        : hasRows ? SeriesState.SeriesPhase.WORKING : SeriesState.SeriesPhase.STARTED);
        table.withConnection(link).update(before, entry);
        // No rows can have followed an uncommitted start, and the start has already stored all the lists.
        if (start == null) {
            storeLists(link, place);
        }
        pending = new PendingWrite(place, entry);
    }

    private void storeLists(TrackedConnection link, OutputTracker.OutputPosition place) throws SQLException {
        place.reach().tally().store(link);
        kept.store(place.kept(), (id, number, piece) -> journal.insert(link, -id, number, piece));
    }

    /** Behind a pooler, a changing row shows that its run is alive. */
    private CheckpointEntry entry(OutputTracker.OutputPosition place, SeriesState.SeriesPhase seriesPhase) {
        CheckpointEntry entry = format.createEntry(place, seriesPhase);
        return pooled ? entry.withDetail("pulse", heartbeatCount++) : entry;
    }

    /** Records that the last write, if there was any, is committed. */
    void confirmPendingWrite() {
        PendingWrite pendingWrite = pending;
        if (pendingWrite != null) {
            stored = pendingWrite.entry();
            pendingWrite.place().reach().tally().afterStoreCommitted();
            kept.markStored(pendingWrite.place().kept());
        }
        pending = null;
        uncommittedStart = null;
    }

    /** Records that the last write was rolled back. */
    void discardPendingWrite() {
        pending = uncommittedStart;
    }

    /** Determines the outcome of a write whose commit was not acknowledged. */
    void resolvePendingWrite(TrackedConnection link) throws SQLException {
        PendingWrite pendingWrite = pending;
        if (pendingWrite != null
                && pendingWrite.entry().equals(table.withConnection(link).lockAndRead())) {
            confirmPendingWrite();
        }
        pending = null;
    }

    /**
     * Determines, on a new connection, the outcome of a write whose commit was not acknowledged.
     *
     * @return whether that write is committed
     */
    boolean checkAfterReconnect() throws SQLException, IOException {
        PendingWrite pendingWrite = pending;
        CheckpointEntry found = table.lockAndRead();
        if (pendingWrite != null && pendingWrite.entry().equals(found)) {
            return true;
        } else if (!Objects.equals(stored, found)) {
            throw new CommitParticipant.LostCommitsException(
                    "something else has changed checkpoint " + table.name() + ", or ");
        }
        return false;
    }
}
