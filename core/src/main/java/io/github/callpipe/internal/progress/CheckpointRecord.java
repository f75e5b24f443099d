package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import java.io.IOException;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One run's view of its checkpoint's row: what is stored there, and what a transaction that is still open, or was cut off, may store. */
final class CheckpointRecord {
    private static final String HOOK = "before-loop";

    /**
     * How far the outputs have got.
     *
     * @param lastRow in this run's numbers
     * @param rows how many are done, in all runs
     */
    record Reach(long lastRow, long rows, long rejected, Marks.Tally tally) {}

    /** @param outputs the output's fields, and where each file ends */
    record Place(Reach reach, Map<String, Object> outputs) {}

    private record Move(Reach reach, CheckpointTable.Entry entry) {}

    private final CheckpointTable table;
    private final Marks marks;
    private final boolean pooled;

    /** A digest of hook before-loop, whose work is committed with the run's start; null without that hook. */
    private final @Nullable String hook;

    /** Makes this run's rows differ from those of any other. */
    private final long run = Journal.newWriter();

    private String steps = "";
    private List<String> input = List.of();
    private long pulses;
    private volatile CheckpointTable.@Nullable Entry stored;
    private volatile @Nullable Move pending;

    /** The run's start, until it is committed. A rollback either spares it, or is followed by writing it again. */
    private volatile @Nullable Move openStart;

    CheckpointRecord(CheckpointTable table, Marks marks, @Nullable String beforeLoop) {
        this.table = table;
        this.marks = marks;
        this.pooled = table.link().pooler() != null;
        this.hook = beforeLoop == null ? null : Digest.of(beforeLoop);
    }

    CheckpointTable.@Nullable Entry stored() {
        return stored;
    }

    void wasRead(CheckpointTable.@Nullable Entry entry) {
        stored = entry;
    }

    void describeRun(String stepsDigest, List<String> inputNames) {
        steps = stepsDigest;
        input = inputNames;
    }

    Series.@Nullable Phase phase() {
        CheckpointTable.Entry entry = stored;
        return entry == null || entry.series() == null ? null : entry.series().phase();
    }

    /** Whether a run that has not come to its end has committed the work of this very hook. */
    boolean hasRunHook() {
        CheckpointTable.Entry entry = stored;
        return entry != null
                && hook != null
                && phase() != Series.Phase.ENDED
                && hook.equals(entry.parsedOutputs().get(HOOK));
    }

    /** Writes the row for a run's start, in the open transaction. */
    void writeStart(Place place, boolean isResumed) throws SQLException, IOException {
        CheckpointTable.Entry start = entry(place, isResumed ? Series.Phase.WORKING : Series.Phase.STARTED);
        CheckpointTable.Entry before = stored;
        if (before == null) {
            table.insert(start);
        } else {
            table.update(before, start);
        }
        place.reach().tally().store(table.link());
        openStart = new Move(place.reach(), start);
        pending = openStart;
    }

    /** Writes the row, in the open transaction, which may also hold that of the start. */
    void write(Link link, Place place, boolean isEnd) throws SQLException, IOException {
        Move start = pending;
        boolean hasRows = place.reach().lastRow() > 0 || phase() == Series.Phase.WORKING;
        CheckpointTable.Entry entry =
                entry(place, isEnd ? Series.Phase.ENDED : hasRows ? Series.Phase.WORKING : Series.Phase.STARTED);
        table.on(link).update(start != null ? start.entry() : requireNonNull(stored), entry);
        place.reach().tally().store(link);
        pending = new Move(place.reach(), entry);
    }

    private CheckpointTable.Entry entry(Place place, Series.Phase phase) {
        Reach to = place.reach();
        Series series = marks.neverFinishes() ? new Series(phase, false, to.lastRow(), input, marks.folder()) : null;
        Map<String, Object> outputs = new LinkedHashMap<>(pooled ? Map.of("pulse", pulses++) : Map.of());
        outputs.put("run", Long.toHexString(run));
        Optional.ofNullable(hook).ifPresent(digest -> outputs.put(HOOK, digest));
        outputs.putAll(place.outputs());
        if (series != null) {
            outputs.put("series", series.asJson());
        }
        return new CheckpointTable.Entry(
                steps,
                series != null ? to.rows() : to.lastRow(),
                to.tally().summary(),
                to.rejected(),
                series == null && phase == Series.Phase.ENDED,
                JsonText.of(outputs),
                false,
                series);
    }

    /** What was last written, if anything was, is committed. */
    void adopt() {
        Move move = pending;
        if (move != null) {
            stored = move.entry();
            move.reach().tally().stored();
        }
        pending = null;
        openStart = null;
    }

    /** What was last written has been rolled back. */
    void discard() {
        pending = openStart;
    }

    /** Learns what became of a write whose commit gave no answer. */
    void settle(Link link) throws SQLException {
        Move move = pending;
        if (move != null && move.entry().equals(table.on(link).read())) {
            adopt();
        }
        pending = null;
    }

    /**
     * As {@link #settle}, on a new connection.
     *
     * @return whether that write is committed
     */
    boolean rejoin() throws SQLException, IOException {
        Move move = pending;
        CheckpointTable.Entry found = table.read();
        if (move != null && move.entry().equals(found)) {
            return true;
        } else if (!Objects.equals(stored, found)) {
            throw new Participant.RecordIsBehind("something else has changed checkpoint " + table.name() + ", or ");
        }
        return false;
    }
}
