package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.shared.Clock;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.entry.Series;
import io.github.callpipe.internal.progress.local.LocalJournal;
import io.github.callpipe.internal.progress.local.LocalRecords;
import io.github.callpipe.internal.progress.local.RecordFolder;
import io.github.callpipe.internal.progress.marks.Marks;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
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
final class LocalStore implements CheckpointStore {
    private final LocalRecords records;
    private final CheckpointName name;
    private final RecordFolder folder;
    private final Marks marks;

    /**
     * Is true if a hook may commit the rows before their regular commit, so that they are in doubt as soon as they are
     * sent.
     */
    private final boolean hasCommitHook;

    /** Is null in a dry run, which only reads. */
    private final @Nullable FileLock lock;

    /** Holds, for each writer, the rows that may be committed but whose outcome is not in the journal. */
    private final Map<Long, RowSet> open = new HashMap<>();

    private @Nullable Start start;
    private OutputTracker.@Nullable Place place;
    private boolean startIsCommitted;
    private boolean isShared;
    private boolean lacksOutcomes;
    private final Clock clock;
private long movedAt;

    LocalStore(LocalRecords records, CheckpointName name, JobSpec job, Marks marks, Clock clock) throws SQLException, IOException {
this.clock = clock;
this.movedAt = clock.nanoTime();
        this.records = records;
        this.name = name;
        this.marks = marks;
        this.hasCommitHook = job.hooks().containsKey(Hook.BEFORE_COMMIT);
        this.folder = records.folder(name.text());
        this.lock = job.policy().dryRun() ? null : records.lock(name);
    }

    @Override
    public EarlierRun read(Comparator<RowMark> order) throws SQLException {
        try {
            CheckpointEntry entry = folder.entry();
            return entry == null ? EarlierRun.none() : LocalJournal.read(folder, entry, order);
        } catch (IOException | UncheckedIOException e) {
            throw records.unusable(e);
        }
    }

    @Override
    public Map<String, EarlierRun> relatives() throws SQLException {
        Map<String, EarlierRun> found = new TreeMap<>();
        try {
            for (String other : records.names().stream().filter(name::continues).toList()) {
                CheckpointEntry entry = records.folder(other).entry();
                if (entry != null) {
                    found.put(other, LocalJournal.read(records.folder(other), entry, RowMark.BY_NUMBER));
                }
            }
        } catch (IOException | UncheckedIOException e) {
            throw records.unusable(e);
        }
        return found;
    }

    @Override
    public List<Participant> begin(Start begun) throws SQLException, IOException {
        start = begun;
        place = begun.outputs().place();
        CheckpointEntry earlier = begun.earlier().entry();
        startIsCommitted = earlier != null && earlier.detail(CheckpointEntry.HOOK) != null;
        store(Series.Phase.WORKING, begun.lastInPlace() > 0, RowSet.NONE);
        folder.deletePiecesBut(place.kept().values());
        replaceRelatives(begun.continued());
        return List.of(new Writer(begun.program()), new Participant() {
            private boolean isEnd;

            @Override
            public void prepare(UnitOfWork unit) {
                isEnd = unit.last;
            }

            @Override
            public void committed() throws EarlyEnd {
                followOutputs(isEnd);
            }
        });
    }

    private void followOutputs(boolean isEnd) throws EarlyEnd {
        OutputTracker outputs = requireNonNull(start).outputs();
        if (isEnd || !startIsCommitted || isDue()) {
            startIsCommitted = true;
            try {
                place = isEnd ? outputs.lastPlace() : requireNonNullElse(outputs.caughtUp(), place);
                store(isEnd ? Series.Phase.ENDED : Series.Phase.WORKING, !isEnd, RowSet.NONE);
            } catch (IOException e) {
                throw EarlyEnd.ofOutput("Cannot advance the checkpoint", e);
            }
        }
    }

    private boolean isDue() {
        return clock.nanoTime() - movedAt > CheckpointFollower.INTERVAL;
    }

    /** Stores the current position, and prunes the journal up to that position. */
    private synchronized void store(Series.Phase phase, boolean keepsJournal, RowSet inDoubt) throws IOException {
        OutputTracker.Place reached = requireNonNull(place);
        KeptRows kept = requireNonNull(start).outputs().kept();
        CheckpointEntry entry = start.format()
                .entry(reached, phase)
                .with(CheckpointEntry.IN_DOUBT, inDoubt.isEmpty() ? null : inDoubt.toString());
        try {
            kept.store(reached.kept(), folder::writePiece);
        } catch (SQLException | UncheckedIOException e) {
            throw new IOException(Words.cause(e), e);
        }
        folder.replace(
                startIsCommitted ? entry : entry.with(CheckpointEntry.HOOK, null),
                line -> keepsJournal
                        && LocalJournal.hasOutcomeAfter(line, reached.reach().lastRow()),
                open.entrySet().stream()
                        .map(rows -> LocalJournal.sent(rows.getKey(), rows.getValue()))
                        .toList());
        kept.wasStored(reached.kept());
        movedAt = clock.nanoTime();
    }

    @Override
    public void startIsCommitted() throws IOException {
        if (!startIsCommitted && start != null && start.format().hasHook()) {
            startIsCommitted = true;
            store(Series.Phase.WORKING, true, RowSet.NONE);
        }
        startIsCommitted = true;
    }

    @Override
    public SharedRecord share(int connections) {
        isShared = true;
        return new SharedRecord() {
            @Override
            public List<Participant> of(int index, Worker worker, RowProgram program) {
                return List.of(new Writer(program));
            }

            @Override
            public void written(List<Input> rows, UnitOfWork given) throws IOException {
                place = requireNonNull(start).outputs().written(rows, given);
                if (isDue()) {
                    store(Series.Phase.WORKING, true, RowSet.NONE);
                }
            }
        };
    }

    @Override
    public boolean afterEarlyEnd(RowSet inDoubt) {
        if (start == null) {
            return false;
        }
        try {
            OutputTracker.Place reached = isShared ? place : start.outputs().caughtUp();
            place = requireNonNullElse(reached, place);
            if (!lacksOutcomes) {
                open.clear();
            }
            store(Series.Phase.WORKING, true, inDoubt);
            return reached != null && !lacksOutcomes;
        } catch (EarlyEnd | IOException e) {
            // The journal's last lines then leave their rows in doubt.
            return false;
        }
    }

    @Override
    public void amend(UnaryOperator<CheckpointEntry> change) throws IOException {
        CheckpointEntry entry = lock == null ? null : folder.entry();
        if (entry != null) {
            folder.replace(change.apply(entry), line -> true, List.of());
        }
    }

    @Override
    public void replaceRelatives(Map<String, CheckpointEntry> entries) throws SQLException, IOException {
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
    private final class Writer implements Participant {
        private final long id = Journal.newWriter();
        private final OutcomeRecords outcomes = new OutcomeRecords(marks, requireNonNull(start));
        private final RowProgram program;
        private final Spool lines = new Spool();

        /**
         * Holds the last row of the transaction whose journal lines are ready. Is 0 if the transaction has no rows, and
         * -1 if the lines could not be built.
         */
        private long prepared;

        Writer(RowProgram program) {
            this.program = program;
        }

        @Override
        public void aboutToSend(long first, long last, boolean mayCommit) throws IOException {
            if (mayCommit || hasCommitHook) {
                putInDoubt(RowSet.of(first, last));
            }
        }

        private void putInDoubt(RowSet rows) throws IOException {
            synchronized (LocalStore.this) {
                RowSet before = open.getOrDefault(id, RowSet.NONE);
                if (!rows.without(before).isEmpty()) {
                    RowSet all = before.with(rows);
                    open.put(id, RowSet.of(all.first(), all.last()));
                    folder.append(Stream.of(LocalJournal.sent(id, all)), true);
                }
            }
        }

        @Override
        public void prepare(UnitOfWork unit) throws IOException, SQLException {
            lines.close();
            prepared = unit.isEmpty() ? 0 : -1;
            if (!unit.isEmpty()) {
                outcomes.write(
                        unit,
                        program.shape(),
                        row -> false,
                        piece -> lines.add(new Object[] {LocalJournal.outcome(id, unit.lastRow(), piece)}));
                lines.add(new Object[] {LocalJournal.committed(id, unit.lastRow())});
                putInDoubt(RowSet.of(unit.firstRow(), unit.lastRow()));
                prepared = unit.lastRow();
            }
        }

        @Override
        public void committed() throws EarlyEnd {
            synchronized (LocalStore.this) {
                lacksOutcomes |= prepared < 0;
                if (prepared > 0) {
                    appendOutcomes();
                }
            }
        }

        private void appendOutcomes() throws EarlyEnd {
            try (lines) {
                folder.append(
                        StreamSupport.stream(lines.spliterator(), false).map(line -> String.valueOf(line[0])), false);
                RowSet rest = open.getOrDefault(id, RowSet.NONE).without(RowSet.of(1, prepared));
                open.compute(id, (same, rows) -> rest.isEmpty() ? null : rest);
            } catch (IOException | UncheckedIOException e) {
                lacksOutcomes = true;
                throw EarlyEnd.ofOutput("Cannot record the rows that were committed", e);
            }
        }
    }
}
