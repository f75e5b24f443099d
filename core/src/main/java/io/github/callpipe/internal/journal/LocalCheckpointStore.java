package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.dialect.Clock;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.parallel.ParallelProgress;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.local.LocalCheckpointFolder;
import io.github.callpipe.internal.journal.local.LocalCheckpointRoot;
import io.github.callpipe.internal.journal.local.LocalJournal;
import io.github.callpipe.internal.journal.marks.ProgressMarks;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.spool.Spool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileLock;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Stores a checkpoint in files on this machine. The checkpoint is exact after an orderly end. After any other end, it
 * says which rows are in doubt.
 */
final class LocalCheckpointStore implements CheckpointStore {
    private final LocalCheckpointRoot records;
    private final CheckpointName name;
    private final LocalCheckpointFolder folder;
    private final ProgressMarks progressMarks;

    /**
     * Is true if a hook may commit the rows before their regular commit, so that they are in doubt as soon as they are
     * sent.
     */
    private final boolean hasCommitHook;

    /** Is null in a dry run, which only reads. */
    private final @Nullable FileLock lock;

    /** Holds, for each writer, the rows that may be committed but whose outcome is not in the journal. */
    private final Map<Long, RowNumberSet> inDoubtByWriter = new HashMap<>();

    private @Nullable RunStart runStart;
    private OutputTracker.@Nullable OutputPosition place;
    private boolean startIsCommitted;
    private boolean isParallel;
    private boolean lacksOutcomes;
    private final Clock clock;
    private long lastStoreNanos;

    LocalCheckpointStore(
            LocalCheckpointRoot records, CheckpointName name, JobSpec job, ProgressMarks progressMarks, Clock clock)
            throws SQLException, IOException {
        this.clock = clock;
        this.lastStoreNanos = clock.nanoTime();
        this.records = records;
        this.name = name;
        this.progressMarks = progressMarks;
        this.hasCommitHook = job.hooks().containsKey(Hook.BEFORE_COMMIT);
        this.folder = records.folder(name.text());
        this.lock = job.policy().dryRun() ? null : records.lock(name);
    }

    @Override
    public EarlierRun read(Comparator<RowFingerprint> order) throws SQLException {
        try {
            CheckpointEntry entry = folder.readEntry();
            return entry == null ? EarlierRun.none() : LocalJournal.read(folder, entry, order);
        } catch (IOException | UncheckedIOException e) {
            throw records.unusableError(e);
        }
    }

    @Override
    public Map<String, EarlierRun> readContinuedRuns() throws SQLException {
        Map<String, EarlierRun> found = new TreeMap<>();
        try {
            for (String other :
                    records.names().stream().filter(name::isContinuationOf).toList()) {
                CheckpointEntry entry = records.folder(other).readEntry();
                if (entry != null) {
                    found.put(other, LocalJournal.read(records.folder(other), entry, RowFingerprint.BY_NUMBER));
                }
            }
        } catch (IOException | UncheckedIOException e) {
            throw records.unusableError(e);
        }
        return found;
    }

    @Override
    public List<CommitParticipant> begin(RunStart begun) throws SQLException, IOException {
        runStart = begun;
        place = begun.outputs().currentPosition();
        CheckpointEntry earlier = begun.earlier().entry();
        startIsCommitted = earlier != null && earlier.detail(CheckpointEntry.BEFORE_LOOP_DIGEST) != null;
        store(SeriesState.SeriesPhase.WORKING, begun.lastRowNeedingJournal() > 0, RowNumberSet.NONE);
        folder.deletePiecesExcept(place.kept().values());
        updateContinuedRuns(begun.continued());
        return List.of(new LocalJournalWriter(begun.program()), new CommitParticipant() {
            private boolean isEnd;

            @Override
            public void prepare(UnitOfWork unit) {
                isEnd = unit.isFinal;
            }

            @Override
            public void afterCommit() throws RunAbortedException {
                advanceToOutputs(isEnd);
            }
        });
    }

    private void advanceToOutputs(boolean isEnd) throws RunAbortedException {
        OutputTracker outputs = requireNonNull(runStart).outputs();
        if (isEnd || !startIsCommitted || isDue()) {
            startIsCommitted = true;
            try {
                place = isEnd ? outputs.finalPosition() : requireNonNullElse(outputs.awaitPosition(), place);
                store(
                        isEnd ? SeriesState.SeriesPhase.ENDED : SeriesState.SeriesPhase.WORKING,
                        !isEnd,
                        RowNumberSet.NONE);
            } catch (IOException e) {
                throw RunAbortedException.outputFailed("Cannot advance the checkpoint", e);
            }
        }
    }

    private boolean isDue() {
        return clock.nanoTime() - lastStoreNanos > CheckpointAdvancer.INTERVAL;
    }

    /** Stores the current position, and prunes the journal up to that position. */
    private synchronized void store(SeriesState.SeriesPhase seriesPhase, boolean keepsJournal, RowNumberSet inDoubt)
            throws IOException {
        OutputTracker.OutputPosition reached = requireNonNull(place);
        CheckpointRowLists kept = requireNonNull(runStart).outputs().kept();
        CheckpointEntry entry = runStart.format()
                .createEntry(reached, seriesPhase)
                .withDetail(CheckpointEntry.IN_DOUBT, inDoubt.isEmpty() ? null : inDoubt.toString());
        try {
            kept.store(reached.kept(), folder::writePiece);
        } catch (SQLException | UncheckedIOException e) {
            throw new IOException(Words.messageOf(e), e);
        }
        folder.replace(
                startIsCommitted ? entry : entry.withDetail(CheckpointEntry.BEFORE_LOOP_DIGEST, null),
                line -> keepsJournal
                        && LocalJournal.hasOutcomeAfter(line, reached.reach().lastRow()),
                inDoubtByWriter.entrySet().stream()
                        .map(rows -> LocalJournal.sentLine(rows.getKey(), rows.getValue()))
                        .toList());
        kept.markStored(reached.kept());
        lastStoreNanos = clock.nanoTime();
    }

    @Override
    public void afterStartCommitted() throws IOException {
        if (!startIsCommitted && runStart != null && runStart.format().hasBeforeLoopHook()) {
            startIsCommitted = true;
            store(SeriesState.SeriesPhase.WORKING, true, RowNumberSet.NONE);
        }
        startIsCommitted = true;
    }

    @Override
    public ParallelProgress shareAmongConnections(int connections) {
        isParallel = true;
        return new ParallelProgress() {
            @Override
            public List<CommitParticipant> participantsFor(int index, RunWorker runWorker, RowProgram program) {
                return List.of(new LocalJournalWriter(program));
            }

            @Override
            public void afterRowsWritten(List<WorkRow> rows, UnitOfWork given) throws IOException {
                place = requireNonNull(runStart).outputs().recordWrittenRows(rows, given);
                if (isDue()) {
                    store(SeriesState.SeriesPhase.WORKING, true, RowNumberSet.NONE);
                }
            }
        };
    }

    @Override
    public boolean afterEarlyEnd(RowNumberSet inDoubt) {
        if (runStart == null) {
            return false;
        }
        try {
            OutputTracker.OutputPosition reached =
                    isParallel ? place : runStart.outputs().awaitPosition();
            place = requireNonNullElse(reached, place);
            if (!lacksOutcomes) {
                inDoubtByWriter.clear();
            }
            store(SeriesState.SeriesPhase.WORKING, true, inDoubt);
            return reached != null
                    && reached.reach().rows() == runStart.outputs().reach().rows()
                    && !lacksOutcomes;
        } catch (RunAbortedException | IOException e) {
            // The journal's last lines then leave their rows in doubt.
            return false;
        }
    }

    @Override
    public void amend(UnaryOperator<CheckpointEntry> change) throws IOException {
        CheckpointEntry entry = lock == null ? null : folder.readEntry();
        if (entry != null) {
            folder.replace(change.apply(entry), line -> true, List.of());
        }
    }

    @Override
    public void updateContinuedRuns(Map<String, CheckpointEntry> entries) throws SQLException, IOException {
        for (Map.Entry<String, CheckpointEntry> other : entries.entrySet()) {
            records.folder(other.getKey()).replace(other.getValue(), line -> true, List.of());
        }
    }

    @Override
    public void remove() throws IOException {
        if (lock != null) {
            folder.remove();
        }
    }

    @Override
    public void close() {
        try {
            if (lock != null) {
                lock.release();
            }
        } catch (IOException e) {
            // The lock was already released when its file's channel was closed.
        }
    }

    /** Writes the local journal for one connection. */
    private final class LocalJournalWriter implements CommitParticipant {
        private final long id = Journal.newWriterId();
        private final OutcomeRecordEncoder outcomes = new OutcomeRecordEncoder(progressMarks, requireNonNull(runStart));
        private final RowProgram program;
        private final Spool lines = new Spool();

        /**
         * Holds the last row of the transaction whose journal lines are ready. Is 0 if the transaction has no rows, and
         * -1 if the lines could not be built.
         */
        private long preparedThroughRow;

        LocalJournalWriter(RowProgram program) {
            this.program = program;
        }

        @Override
        public void beforeSend(long first, long last, boolean mayCommit) throws IOException {
            if (mayCommit || hasCommitHook) {
                putInDoubt(RowNumberSet.of(first, last));
            }
        }

        private void putInDoubt(RowNumberSet rows) throws IOException {
            synchronized (LocalCheckpointStore.this) {
                RowNumberSet before = inDoubtByWriter.getOrDefault(id, RowNumberSet.NONE);
                if (!rows.without(before).isEmpty()) {
                    RowNumberSet all = before.union(rows);
                    inDoubtByWriter.put(id, RowNumberSet.of(all.first(), all.last()));
                    folder.append(Stream.of(LocalJournal.sentLine(id, all)), true);
                }
            }
        }

        @Override
        public void prepare(UnitOfWork unit) throws IOException, SQLException {
            lines.close();
            preparedThroughRow = unit.isEmpty() ? 0 : -1;
            if (!unit.isEmpty()) {
                outcomes.write(
                        unit,
                        program.outputFields(),
                        row -> false,
                        piece -> lines.add(new Object[] {LocalJournal.outcomeLine(id, unit.lastRow(), piece)}));
                lines.add(new Object[] {LocalJournal.committedLine(id, unit.lastRow())});
                putInDoubt(RowNumberSet.of(unit.firstRow(), unit.lastRow()));
                preparedThroughRow = unit.lastRow();
            }
        }

        @Override
        public void afterCommit() throws RunAbortedException {
            synchronized (LocalCheckpointStore.this) {
                lacksOutcomes |= preparedThroughRow < 0;
                if (preparedThroughRow > 0) {
                    appendOutcomes();
                }
            }
        }

        private void appendOutcomes() throws RunAbortedException {
            try (lines) {
                folder.append(
                        StreamSupport.stream(lines.spliterator(), false).map(line -> String.valueOf(line[0])), false);
                RowNumberSet rest = inDoubtByWriter
                        .getOrDefault(id, RowNumberSet.NONE)
                        .without(RowNumberSet.of(1, preparedThroughRow));
                inDoubtByWriter.compute(id, (same, rows) -> rest.isEmpty() ? null : rest);
            } catch (IOException | UncheckedIOException e) {
                lacksOutcomes = true;
                throw RunAbortedException.outputFailed("Cannot record the rows that were committed", e);
            }
        }
    }
}
