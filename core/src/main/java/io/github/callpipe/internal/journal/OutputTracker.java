package io.github.callpipe.internal.journal;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.BackgroundThreads;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.Committer;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.engine.account.TallySnapshot;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.RejectedRows;
import io.github.callpipe.internal.journal.marks.ProgressMarks;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.spool.Spool;
import java.io.IOException;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Tracks how far a run's outputs have been written, and describes that position for the checkpoint. It takes part in
 * each commit after the sinks.
 */
final class OutputTracker implements CommitParticipant {
    /** From this many rows on, it pays to compute their checksums while the journal is being written. */
    private static final int ASYNC_CHECKSUM_MIN_ROWS = 500;

    /**
     * A position to which the checkpoint can advance.
     *
     * @param outputs the output's fields, and where each file ends
     */
    record OutputPosition(
            ProgressMarks.WrittenProgress reach,
            Map<String, Object> outputs,
            Map<CheckpointRowLists.RowListKind, CheckpointRowLists.ListExtent> kept,
            TallySnapshot account) {}

    private final CheckpointOutputs files;
    private final ProgressMarks progressMarks;
    private final CheckpointRowLists kept;
    private final OutputFields shape;
    private final List<SinkWriter> sinks;
    private final RowTally rowTally;
    private final Set<CheckpointRowLists.RowListKind> copies;

    /**
     * Describes the rows that the sinks have received. The next field describes the rows that they will have after the
     * next commit.
     */
    private ProgressMarks.WrittenProgress writtenProgress;

    private ProgressMarks.WrittenProgress prepared;
    private CompletableFuture<ProgressMarks.ProgressTally> pendingTally;
    private Map<CheckpointRowLists.RowListKind, Spool> toKeep = Map.of();

    OutputTracker(
            CheckpointOutputs files,
            ProgressMarks progressMarks,
            CheckpointRowLists kept,
            OutputFields shape,
            List<SinkWriter> sinks,
            RowTally rowTally,
            ProgressMarks.WrittenProgress start) {
        this.rowTally = rowTally;
        this.files = files;
        this.progressMarks = progressMarks;
        this.kept = kept;
        this.shape = shape;
        this.sinks = sinks;
        this.copies = files.requiredCopies();
        this.writtenProgress = start;
        this.prepared = start;
        this.pendingTally = CompletableFuture.completedFuture(start.tally());
    }

    static RowNumberSet rowNumbers(UnitOfWork rows) {
        return RowNumberSet.of(
                rows.inputs().flatMap(row -> row.memberRows().stream()).mapToLong(WorkRow::number));
    }

    /** Call this after the checkpoint's last advance, so that the next run truncates these rows again. */
    void writeOutOfOrder(UnitOfWork rows) throws RunAbortedException {
        if (!rows.isEmpty()) {
            SinkWriter.writeCommitted(
                    rows, sinks.stream().filter(sink -> !sink.isMissingRows()).toList());
        }
    }

    /** Writes the rows that only the journal had to the sinks. The tracked position already includes those rows. */
    void writeRecovered(UnitOfWork rows) throws RunAbortedException {
        Map<CheckpointRowLists.RowListKind, Spool> records = recordsToKeep(rows, rows.inputs(), RejectedRows.of(rows));
        SinkWriter.writeCommitted(rows, sinks);
        records.forEach(kept::add);
    }

    private Map<CheckpointRowLists.RowListKind, Spool> recordsToKeep(
            UnitOfWork unit, Stream<WorkRow> rows, RejectedRows rejects) {
        Map<CheckpointRowLists.RowListKind, Spool> records = new EnumMap<>(CheckpointRowLists.RowListKind.class);
        for (CheckpointRowLists.RowListKind copy : copies) {
            Spool own = new Spool();
            CheckpointOutputs.rowsFor(copy, unit)
                    .forEach(row -> own.add(
                            switch (copy) {
                                case OUTPUT -> shape.padToCurrentFields(row);
                                case REJECTS -> selfContained(row);
                                default -> row;
                            }));
            records.put(copy, own);
        }
        if (rejects.size() > 0) {
            records.put(CheckpointRowLists.RowListKind.REJECTED_ROWS, progressMarks.recordsOfRejects(rows, rejects));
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

    ProgressMarks.WrittenProgress reach() {
        return writtenProgress;
    }

    CheckpointRowLists kept() {
        return kept;
    }

    /** Returns the current position. The sinks must have finished their pending writes. */
    OutputPosition currentPosition() throws IOException {
        sinks.stream().filter(SinkWriter::isOutput).map(SinkWriter::columnWait).forEach(waiting -> {
            keepWaiting(CheckpointRowLists.RowListKind.OUTPUT, waiting.rows());
            keepWaiting(CheckpointRowLists.RowListKind.GROUPS, waiting.groups());
        });
        Map<String, Object> outputs = new LinkedHashMap<>();
        if (shape.isSettled()) {
            outputs.put("fields", Field.names(shape.fields()));
        }
        outputs.putAll(files.flushAndDescribeEnds());
        return new OutputPosition(writtenProgress, outputs, kept.extents(), rowTally.snapshot());
    }

    void endColumnWait() throws RunAbortedException {
        SinkWriter.endColumnWaits(sinks);
    }

    /** Returns whether the last position has a copy of waiting rows that the sink has received since. */
    boolean hasWrittenItsWaitingRows() {
        return !copies.contains(CheckpointRowLists.RowListKind.OUTPUT)
                && kept.size(CheckpointRowLists.RowListKind.OUTPUT) > 0
                && sinks.stream()
                        .noneMatch(sink ->
                                sink.isMissingRows() || sink.columnWait().hasRows());
    }

    /** The checkpoint has a copy of the rows that wait for the output's columns, until the sink has them. */
    private void keepWaiting(CheckpointRowLists.RowListKind copy, Spool waiting) {
        if (copies.contains(copy)) {
            return;
        } else if (waiting.size() == 0) {
            kept.clear(copy);
            return;
        }
        Spool added = new Spool();
        StreamSupport.stream(waiting.spliterator(), false).skip(kept.size(copy)).forEach(added::add);
        kept.add(copy, added);
    }

    /** Returns the position at the end of the input, where no row is left to retry. */
    OutputPosition finalPosition() throws IOException {
        OutputPosition place = currentPosition();
        place.kept().remove(CheckpointRowLists.RowListKind.ROWS_TO_RETRY);
        long lastRow =
                Math.max(writtenProgress.lastRow(), writtenProgress.tally().lastRowWithOutcome());
        return new OutputPosition(
                new ProgressMarks.WrittenProgress(
                        lastRow, writtenProgress.rows(), writtenProgress.rejected(), writtenProgress.tally()),
                place.outputs(),
                place.kept(),
                place.account());
    }

    /**
     * Waits for the sinks and returns their position. Returns null if a sink is missing rows, which then stay in the
     * journal for the next run.
     */
    @Nullable
    OutputPosition awaitPosition() throws RunAbortedException {
        Committer.forEachParticipant(sinks, CommitParticipant::awaitPendingWrites);
        try {
            return sinks.stream().anyMatch(SinkWriter::isMissingRows) ? null : currentPosition();
        } catch (IOException e) {
            throw RunAbortedException.outputFailed("Cannot tell where the output ends", e);
        }
    }

    /** Tracks rows of a parallel run once they have been put in order and written. */
    OutputPosition recordWrittenRows(List<WorkRow> rows, UnitOfWork given) throws IOException {
        RejectedRows rejects = RejectedRows.of(given);
        recordsToKeep(given, rows.stream(), rejects).forEach(kept::add);
        writtenProgress = new ProgressMarks.WrittenProgress(
                rows.get(rows.size() - 1).lastRowNumber(),
                writtenProgress.rows() + rows.stream().mapToLong(WorkRow::size).sum(),
                writtenProgress.rejected() + rejects.size(),
                writtenProgress.tally().plus(rows.stream(), rejects, given.successes()));
        return currentPosition();
    }

    @Override
    public void beforePrepare(UnitOfWork unit) {
        ProgressMarks.ProgressTally before = writtenProgress.tally();
        RejectedRows rejects = RejectedRows.of(unit);
        pendingTally = unit.rowCount() < ASYNC_CHECKSUM_MIN_ROWS
                ? CompletableFuture.completedFuture(before.plus(unit.inputs(), rejects, unit.successes()))
                : BackgroundThreads.supplyAsync(() -> before.plus(unit.inputs(), rejects, unit.successes()));
    }

    @Override
    public void prepare(UnitOfWork unit) {
        prepared = new ProgressMarks.WrittenProgress(
                unit.isEmpty() ? writtenProgress.lastRow() : unit.lastRow(),
                writtenProgress.rows() + unit.rowCount(),
                writtenProgress.rejected() + unit.rejects.size(),
                writtenProgress.tally());
        toKeep = recordsToKeep(unit, unit.inputs(), RejectedRows.of(unit));
    }

    @Override
    public void afterCommit() {
        writtenProgress = new ProgressMarks.WrittenProgress(
                prepared.lastRow(), prepared.rows(), prepared.rejected(), pendingTally.join());
        toKeep.forEach(kept::add);
        toKeep = Map.of();
    }

    @Override
    public void afterRollback() {
        pendingTally.exceptionally(error -> writtenProgress.tally()).join();
        toKeep.values().forEach(Spool::close);
        toKeep = Map.of();
    }
}
