package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.Series;
import io.github.callpipe.internal.progress.tables.CheckpointTable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tracks one run's view of its row in the checkpoint table: what is stored there, and what an open or interrupted
 * transaction may store.
 */
final class CheckpointRecord {
    private record Move(OutputTracker.Place place, CheckpointEntry entry) {}

    private final CheckpointTable table;
    private final JournalTable journal;
    private final EntryFormat format;
    private final KeptRows kept;
    private final boolean pooled;
    private long pulses;
    private volatile @Nullable CheckpointEntry stored;
    private volatile @Nullable Move pending;

    /**
     * Holds the write of the run's start until it is committed. A rollback either leaves that write intact or is
     * followed by repeating it.
     */
    private volatile @Nullable Move openStart;

    /**
     * Creates the view of a row.
     *
     * @param stored the stored entry, or null if the row must be inserted
     */
    CheckpointRecord(
            CheckpointTable table,
            JournalTable journal,
            EntryFormat format,
            KeptRows kept,
            @Nullable CheckpointEntry stored) {
        this.table = table;
        this.journal = journal;
        this.format = format;
        this.kept = kept;
        this.stored = stored;
        this.pooled = table.link().pooler() != null;
    }

    /** Writes the row for a run's start, in the open transaction. */
    void writeStart(OutputTracker.Place place, boolean isResumed) throws SQLException, IOException {
        CheckpointEntry start = entry(place, isResumed ? Series.Phase.WORKING : Series.Phase.STARTED);
        CheckpointEntry before = stored;
        if (before == null) {
            table.insert(start);
        } else {
            table.update(before, start);
        }
        storeLists(table.link(), place);
        openStart = new Move(place, start);
        pending = openStart;
    }

    /** Writes the row in the open transaction, which may also contain the write of the run's start. */
    void write(Link link, OutputTracker.Place place, boolean isEnd) throws SQLException, IOException {
        Move start = pending;
        CheckpointEntry before = start != null ? start.entry() : requireNonNull(stored);
        boolean hasRows = place.reach().lastRow() > 0 || before.phase() == Series.Phase.WORKING;
        CheckpointEntry entry =
                entry(place, isEnd ? Series.Phase.ENDED : hasRows ? Series.Phase.WORKING : Series.Phase.STARTED);
        table.on(link).update(before, entry);
        // No rows can have followed an uncommitted start, and the start has already stored all the lists.
        if (start == null) {
            storeLists(link, place);
        }
        pending = new Move(place, entry);
    }

    private void storeLists(Link link, OutputTracker.Place place) throws SQLException {
        place.reach().tally().store(link);
        kept.store(place.kept(), (id, number, piece) -> journal.insert(link, -id, number, piece));
    }

    /** Behind a pooler, a changing row shows that its run is alive. */
    private CheckpointEntry entry(OutputTracker.Place place, Series.Phase phase) {
        CheckpointEntry entry = format.entry(place, phase);
        return pooled ? entry.with("pulse", pulses++) : entry;
    }

    /** Records that the last write, if there was any, is committed. */
    void adopt() {
        Move move = pending;
        if (move != null) {
            stored = move.entry();
            move.place().reach().tally().stored();
            kept.wasStored(move.place().kept());
        }
        pending = null;
        openStart = null;
    }

    /** Records that the last write was rolled back. */
    void discard() {
        pending = openStart;
    }

    /** Determines the outcome of a write whose commit was not acknowledged. */
    void settle(Link link) throws SQLException {
        Move move = pending;
        if (move != null && move.entry().equals(table.on(link).read())) {
            adopt();
        }
        pending = null;
    }

    /**
     * Determines, on a new connection, the outcome of a write whose commit was not acknowledged.
     *
     * @return whether that write is committed
     */
    boolean rejoin() throws SQLException, IOException {
        Move move = pending;
        CheckpointEntry found = table.read();
        if (move != null && move.entry().equals(found)) {
            return true;
        } else if (!Objects.equals(stored, found)) {
            throw new Participant.RecordIsBehind("something else has changed checkpoint " + table.name() + ", or ");
        }
        return false;
    }
}
