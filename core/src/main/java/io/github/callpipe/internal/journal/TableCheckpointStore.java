package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.parallel.ParallelProgress;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.marks.ProgressMarks;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.journal.tables.CheckpointLock;
import io.github.callpipe.internal.journal.tables.CheckpointTable;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores a checkpoint in the job's own database. Each row's outcome is committed with its work, in the {@link Journal}.
 * The outputs are written after the commits, and the checkpoint's own row is updated after the outputs.
 */
final class TableCheckpointStore implements CheckpointStore {
    private final RunWorker runWorker;
    private final JobConnection connection;
    private final CheckpointName name;
    private final CheckpointTable table;
    private final CallpipeTable journalTable;
    private final JournalTable entries;
    private final CheckpointLock lock;
    private final ProgressMarks progressMarks;
    private List<JournalTable.EntryRange> earlierEntries = List.of();
    private @Nullable CheckpointRowUpdater checkpointRowUpdater;

    /** Locks the checkpoint's name. */
    TableCheckpointStore(
            RunWorker runWorker,
            CheckpointName name,
            CallpipeTable checkpoints,
            CallpipeTable journal,
            ProgressMarks progressMarks)
            throws SQLException {
        this.runWorker = runWorker;
        this.connection = runWorker.connection();
        this.name = name;
        this.table = new CheckpointTable(connection.link(), checkpoints, name.text());
        this.journalTable = journal;
        this.entries = JournalTable.of(journal, name.text());
        this.progressMarks = progressMarks;
        this.lock = new CheckpointLock(connection, table, name);
        lock.acquire();
    }

    @Override
    public void takeOver() throws SQLException {
        if (entries.fenceOffWriters(connection.link())) {
            Journal.awaitServerLoops(connection, entries);
        }
        if (name.isUserSupplied()) {
            PartTableMigration.run(connection, table, entries);
        }
    }

    @Override
    public EarlierRun read(Comparator<RowFingerprint> order) throws SQLException {
        CheckpointEntry entry = table.lockAndRead();
        if (entry == null) {
            return EarlierRun.none();
        }
        earlierEntries = entries.readEntryRanges(connection.link());
        return entries.readEarlierRun(connection.link(), entry, earlierEntries, order);
    }

    @Override
    public Map<String, EarlierRun> readContinuedRuns() throws SQLException {
        Map<String, EarlierRun> found = new TreeMap<>();
        TrackedConnection link = connection.link();
        for (String other : table.names()) {
            CheckpointEntry entry =
                    name.isContinuationOf(other) ? table.withName(other).readWithoutLock() : null;
            if (entry != null) {
                JournalTable ofOther = JournalTable.of(journalTable, other);
                found.put(
                        other,
                        ofOther.readEarlierRun(link, entry, ofOther.readEntryRanges(link), RowFingerprint.BY_NUMBER));
            }
        }
        return found;
    }

    @Override
    public void updateContinuedRuns(Map<String, CheckpointEntry> changed) throws SQLException {
        connection.transaction().runInOwnTransaction(false, () -> writeContinuedRuns(changed));
        connection.cleanUpAfterRun();
    }

    private void writeContinuedRuns(Map<String, CheckpointEntry> changed) throws SQLException {
        for (Map.Entry<String, CheckpointEntry> other : changed.entrySet()) {
            table.withName(other.getKey()).replace(other.getValue());
        }
    }

    @Override
    public boolean commitsAtomicallyWithRows() {
        return true;
    }

    /** Records the start in the open transaction, so that it commits with the work of the before-loop hook. */
    @Override
    public List<CommitParticipant> begin(RunStart runStart) throws SQLException, IOException {
        CheckpointRowUpdater own = new CheckpointRowUpdater(runStart);
        checkpointRowUpdater = own;
        return List.of(own, progressMarks.participantFor(runWorker), own.writer);
    }

    @Override
    public void afterStartCommitted() {
        requireNonNull(checkpointRowUpdater).record.confirmPendingWrite();
        checkpointRowUpdater.journal.setOpen(true);
    }

    @Override
    public ParallelProgress shareAmongConnections(int connections) throws SQLException {
        progressMarks.prepareForParallelRun();
        return requireNonNull(checkpointRowUpdater).share(connections);
    }

    @Override
    public boolean afterEarlyEnd(RowNumberSet inDoubt) {
        try {
            boolean isMoved = requireNonNull(checkpointRowUpdater).advanceToOutputs();
            if (!inDoubt.isEmpty()) {
                amend(entry -> entry.withDetail(CheckpointEntry.IN_DOUBT, inDoubt.toString()));
            }
            return isMoved;
        } catch (RunAbortedException | SQLException | IOException e) {
            connection.cleanUpAfterRun();
            return false;
        }
    }

    @Override
    public void amend(UnaryOperator<CheckpointEntry> change) throws SQLException, IOException {
        connection.transaction().runInOwnTransaction(false, () -> {
            CheckpointEntry entry = table.lockAndRead();
            if (entry != null) {
                CheckpointEntry changed = change.apply(entry);
                table.update(entry, changed);
                entries.deleteListsBut(
                        connection.link(), CheckpointRowLists.extentsOf(changed).values());
            }
        });
        connection.cleanUpAfterRun();
    }

    @Override
    public void remove() throws SQLException {
        connection.transaction().runInOwnTransaction(false, () -> {
            table.delete();
            entries.deleteAll(connection.link());
        });
        connection.cleanUpAfterRun();
    }

    /** Keeps the checkpoint's row up to date while the run's rows are processed. */
    private final class CheckpointRowUpdater implements CommitParticipant {
        private final RunStart runStart;
        private final OutputTracker outputs;
        private final CheckpointRecord record;
        private final Journal journal;
        private final CheckpointAdvancer follower;
        private final JournalWriter writer;
        private boolean endIsPrepared;

        /**
         * Is true if the sinks may contain rows that are out of order, so that the checkpoint can no longer advance to
         * the sinks' ends.
         */
        private boolean isParallel;

        CheckpointRowUpdater(RunStart runStart) throws SQLException, IOException {
            this.runStart = runStart;
            this.outputs = runStart.outputs();
            this.record = new CheckpointRecord(
                    table,
                    entries,
                    runStart.format(),
                    outputs.kept(),
                    runStart.earlier().entry());
            this.journal = new Journal(
                    entries, name, new OutcomeRecordEncoder(progressMarks, runStart), runStart.knownOutcomes());
            this.follower = new CheckpointAdvancer(record, journal, lock.isPooled(), runWorker.clock());
            if (runStart.lastRowNeedingJournal() > 0) {
                earlierEntries.forEach(entryRange -> journal.pruneAfter(runStart.lastRowNeedingJournal(), entryRange));
            }
            long id = Journal.newWriterId();
            OutputTracker.OutputPosition place = outputs.currentPosition();
            follower.startAt(place);
            connection.transaction().beginWithPrologue(() -> recordStart(place, id));
            this.writer = new JournalWriter(journal, id, runWorker, runStart.program());
        }

        private void recordStart(OutputTracker.OutputPosition place, long id) throws SQLException {
            TrackedConnection link = connection.link();
            CheckpointEntry earlier = runStart.earlier().entry();
            if (earlier == null) {
                table.delete();
                progressMarks.deleteStoredMarks();
            }
            if (runStart.lastRowNeedingJournal() > 0) {
                entries.deleteListsBut(link, place.kept().values());
            } else {
                entries.deleteAllBut(link, place.kept().values());
            }
            journal.registerWriter(link, id, 0);
            try {
                record.writeStart(
                        place,
                        earlier != null
                                && (earlier.phase() == SeriesState.SeriesPhase.WORKING
                                        || runStart.earlier().backlog().hasRows()));
                writeContinuedRuns(runStart.continued());
            } catch (IOException e) {
                throw new SQLException(Words.messageOf(e), Failure.GENERAL_ERROR_STATE, e);
            }
        }

        /**
         * Several connections commit in no particular order. The checkpoint advances once their rows have been put in
         * order and written.
         */
        ParallelProgress share(int connections) throws SQLException {
            List<Long> ids =
                    Stream.generate(Journal::newWriterId).limit(connections).toList();
            connection.transaction().runInOwnTransaction(false, () -> {
                for (long id : ids) {
                    journal.registerWriter(connection.link(), id, 0);
                }
            });
            isParallel = true;
            return new ParallelProgress() {
                @Override
                public List<CommitParticipant> participantsFor(int index, RunWorker share, RowProgram program) {
                    JournalWriter ofShare = new JournalWriter(journal, ids.get(index), share, program);
                    return List.of(advancingParticipant(share, ofShare), progressMarks.participantFor(share), ofShare);
                }

                @Override
                public void afterRowsWritten(List<WorkRow> rows, UnitOfWork given) throws IOException {
                    follower.setFlushedPosition(outputs.recordWrittenRows(rows, given));
                }
            };
        }

        private CommitParticipant advancingParticipant(RunWorker share, JournalWriter ofShare) {
            return new CommitParticipant() {
                @Override
                public boolean recoverAfterReconnect() throws SQLException {
                    if (share.connection() == connection) {
                        lock.reacquire();
                    }
                    return false;
                }

                @Override
                public void afterCommit() throws RunAbortedException {
                    if (follower.isDue()) {
                        ofShare.advanceCheckpoint(follower);
                    }
                }
            };
        }

        /**
         * The last unit is empty, and the sinks have written all earlier rows. So the run's end can be recorded in the
         * last unit's transaction.
         */
        @Override
        public void prepare(UnitOfWork unit) throws IOException, SQLException {
            if (unit.isFinal) {
                if (journal.isOpen()) {
                    record.resolvePendingWrite(connection.link());
                }
                OutputTracker.OutputPosition place = outputs.finalPosition();
                record.write(connection.link(), place, true);
                entries.deleteAllBut(connection.link(), place.kept().values());
                endIsPrepared = true;
            }
        }

        @Override
        public void afterCommit() throws RunAbortedException {
            if (endIsPrepared || !journal.isOpen()) {
                record.confirmPendingWrite();
                journal.setOpen(!endIsPrepared);
            }
            if (journal.isOpen() && (follower.isDue() || writer.hasUnjournaledRejects()) && syncWithSinks()) {
                writer.advanceCheckpoint(follower);
            }
        }

        private boolean syncWithSinks() throws RunAbortedException {
            OutputTracker.OutputPosition place = outputs.awaitPosition();
            Optional.ofNullable(place).ifPresent(follower::setFlushedPosition);
            return place != null;
        }

        boolean advanceToOutputs() throws RunAbortedException {
            if (journal.isOpen() && (isParallel || syncWithSinks())) {
                writer.advanceCheckpoint(follower);
                return follower.hasRecorded(outputs.reach());
            }
            return false;
        }

        /** A run that is waiting for input still brings its checkpoint up to date. */
        @Override
        public boolean needsKeepAliveCommit() {
            return journal.isOpen() && !isParallel && !follower.hasRecorded(outputs.reach());
        }

        @Override
        public void afterRollback() {
            if (endIsPrepared || !journal.isOpen()) {
                record.discardPendingWrite();
            }
            endIsPrepared = false;
        }

        @Override
        public boolean recoverAfterReconnect() throws IOException, SQLException {
            lock.reacquire();
            boolean[] written = {false};
            connection.transaction().runInOwnTransaction(false, () -> written[0] = record.checkAfterReconnect());
            if (written[0]) {
                record.confirmPendingWrite();
                journal.setOpen(!endIsPrepared);
            } else {
                record.discardPendingWrite();
            }
            return written[0] && endIsPrepared;
        }
    }
}
