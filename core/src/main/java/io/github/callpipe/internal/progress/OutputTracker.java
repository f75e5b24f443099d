package io.github.callpipe.internal.progress;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.Threads;
import io.github.callpipe.internal.engine.Committer;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.RejectedRows;
import io.github.callpipe.internal.progress.marks.Marks;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Spool;
import java.io.IOException;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tracks how far a run's outputs have been written, and describes that position for the checkpoint. It takes part in
 * each commit after the sinks.
 */
final class OutputTracker implements Participant {
    /** From this many rows on, it pays to compute their checksums while the journal is being written. */
    private static final int MANY_ROWS = 500;

    /**
     * A position to which the checkpoint can advance.
     *
     * @param outputs the output's fields, and where each file ends
     */
    record Place(Marks.Reach reach, Map<String, Object> outputs, Map<KeptRows.Kind, KeptRows.Extent> kept) {}

    private final OutputFiles files;
    private final Marks marks;
    private final KeptRows kept;
    private final OutputFields shape;
    private final List<SinkWriter> sinks;
    private final Set<KeptRows.Kind> copies;

    /**
     * Describes the rows that the sinks have received. The next field describes the rows that they will have after the
     * next commit.
     */
    private Marks.Reach reach;

    private Marks.Reach prepared;
    private CompletableFuture<Marks.Tally> expected;
    private Map<KeptRows.Kind, Spool> toKeep = Map.of();

    OutputTracker(
            OutputFiles files,
            Marks marks,
            KeptRows kept,
            OutputFields shape,
            List<SinkWriter> sinks,
            Marks.Reach start) {
        this.files = files;
        this.marks = marks;
        this.kept = kept;
        this.shape = shape;
        this.sinks = sinks;
        this.copies = files.copies();
        this.reach = start;
        this.prepared = start;
        this.expected = CompletableFuture.completedFuture(start.tally());
    }

    /** Writes rows that are already committed. */
    static void write(UnitOfWork rows, List<SinkWriter> sinks) throws EarlyEnd {
        Committer.tellAll(sinks, sink -> Committer.prepareCommitted(sink, rows));
        Committer.tellAll(sinks, Participant::committed);
        Committer.tellAll(sinks, Participant::catchUp);
    }

    static RowSet numbers(UnitOfWork rows) {
        return RowSet.of(rows.inputs().flatMap(row -> row.lines().stream()).mapToLong(Input::number));
    }

    /** Call this after the checkpoint's last advance, so that the next run truncates these rows again. */
    void writeOutOfTurn(UnitOfWork rows) throws EarlyEnd {
        if (!rows.isEmpty()) {
            write(rows, sinks.stream().filter(sink -> !sink.lacksRows()).toList());
        }
    }

    /** Writes the rows that only the journal had to the sinks. The tracked position already includes those rows. */
    void writeRecovered(UnitOfWork rows) throws EarlyEnd {
        Map<KeptRows.Kind, Spool> records = recordsOf(rows, rows.inputs(), RejectedRows.of(rows));
        write(rows, sinks);
        records.forEach(kept::add);
    }

    private Map<KeptRows.Kind, Spool> recordsOf(UnitOfWork unit, Stream<Input> rows, RejectedRows rejects) {
        Map<KeptRows.Kind, Spool> records = new EnumMap<>(KeptRows.Kind.class);
        for (KeptRows.Kind copy : copies) {
            Spool own = new Spool();
            OutputFiles.rowsFor(copy, unit)
                    .forEach(row -> own.add(
                            switch (copy) {
                                case OUTPUT -> completed(row);
                                case REJECTS -> selfContained(row);
                                default -> row;
                            }));
            records.put(copy, own);
        }
        if (rejects.size() > 0) {
            records.put(KeptRows.Kind.REJECTED_ROWS, marks.recordsOfRejects(rows, rejects));
        }
        return records;
    }

    private @Nullable Object[] selfContained(@Nullable Object[] reject) {
        @Nullable Object[] row = reject;
        for (SinkWriter sink : sinks) {
            row = sink.selfContained(row);
        }
        return row;
    }

    private @Nullable Object[] completed(@Nullable Object[] row) {
        shape.settle();
        return shape.complete(row);
    }

    Marks.Reach reach() {
        return reach;
    }

    KeptRows kept() {
        return kept;
    }

    /** Returns the current position. The sinks must have finished their pending writes. */
    Place place() throws IOException {
        Map<String, Object> outputs = new LinkedHashMap<>();
        if (shape.isSettled()) {
            outputs.put("fields", Field.names(shape.fields()));
        }
        outputs.putAll(files.ends());
        return new Place(reach, outputs, kept.extents());
    }

    /** Returns the position at the end of the input, where no row is left to retry. */
    Place lastPlace() throws IOException {
        Place place = place();
        place.kept().remove(KeptRows.Kind.ROWS_TO_RETRY);
        long lastRow = Math.max(reach.lastRow(), reach.tally().through());
        return new Place(
                new Marks.Reach(lastRow, reach.rows(), reach.rejected(), reach.tally()), place.outputs(), place.kept());
    }

    /**
     * Waits for the sinks and returns their position. Returns null if a sink is missing rows, which then stay in the
     * journal for the next run.
     */
    @Nullable
    Place caughtUp() throws EarlyEnd {
        Committer.tellAll(sinks, Participant::catchUp);
        try {
            return sinks.stream().anyMatch(SinkWriter::lacksRows) ? null : place();
        } catch (IOException e) {
            throw EarlyEnd.ofOutput("Cannot tell where the output ends", e);
        }
    }

    /** Tracks rows of a parallel run once they have been put in order and written. */
    Place written(List<Input> rows, UnitOfWork given) throws IOException {
        RejectedRows rejects = RejectedRows.of(given);
        recordsOf(given, rows.stream(), rejects).forEach(kept::add);
        reach = new Marks.Reach(
                rows.get(rows.size() - 1).last(),
                reach.rows() + rows.stream().mapToLong(Input::size).sum(),
                reach.rejected() + rejects.size(),
                reach.tally().plus(rows.stream(), rejects));
        return place();
    }

    @Override
    public void expect(UnitOfWork unit) {
        Marks.Tally before = reach.tally();
        RejectedRows rejects = RejectedRows.of(unit);
        expected = unit.rows() < MANY_ROWS
                ? CompletableFuture.completedFuture(before.plus(unit.inputs(), rejects))
                : Threads.meanwhile(() -> before.plus(unit.inputs(), rejects));
    }

    @Override
    public void prepare(UnitOfWork unit) {
        prepared = new Marks.Reach(
                unit.isEmpty() ? reach.lastRow() : unit.lastRow(),
                reach.rows() + unit.rows(),
                reach.rejected() + unit.rejects.size(),
                reach.tally());
        toKeep = recordsOf(unit, unit.inputs(), RejectedRows.of(unit));
    }

    @Override
    public void committed() {
        reach = new Marks.Reach(prepared.lastRow(), prepared.rows(), prepared.rejected(), expected.join());
        toKeep.forEach(kept::add);
        toKeep = Map.of();
    }

    @Override
    public void undone() {
        expected.exceptionally(error -> reach.tally()).join();
        toKeep.values().forEach(Spool::close);
        toKeep = Map.of();
    }
}
