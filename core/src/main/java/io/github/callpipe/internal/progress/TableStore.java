package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.RowMark;
import io.github.callpipe.internal.progress.entry.Series;
import io.github.callpipe.internal.progress.marks.Marks;
import io.github.callpipe.internal.progress.tables.CheckpointLock;
import io.github.callpipe.internal.progress.tables.CheckpointTable;
import io.github.callpipe.internal.progress.tables.OwnTable;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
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
final class TableStore implements CheckpointStore {
    private final Worker worker;
    private final JobConnection connection;
    private final CheckpointName name;
    private final CheckpointTable table;
    private final OwnTable journalTable;
    private final JournalTable entries;
    private final CheckpointLock lock;
    private final Marks marks;
    private List<JournalTable.Span> earlierEntries = List.of();
    private @Nullable Recording recording;

    /** Locks the checkpoint's name. */
    TableStore(Worker worker, CheckpointName name, OwnTable checkpoints, OwnTable journal, Marks marks)
            throws SQLException {
        this.worker = worker;
        this.connection = worker.connection();
        this.name = name;
        this.table = new CheckpointTable(connection.link(), checkpoints, name.text());
        this.journalTable = journal;
        this.entries = JournalTable.of(journal, name.text());
        this.marks = marks;
        this.lock = new CheckpointLock(connection, table, name);
        lock.take();
    }

    @Override
    public void takeOver() throws SQLException {
        if (entries.shutOutWriters(connection.link())) {
            Journal.awaitLoops(connection, entries);
        }
        if (name.isGiven()) {
            PartMigration.run(connection, table, entries);
        }
    }

    @Override
    public EarlierRun read(Comparator<RowMark> order) throws SQLException {
        CheckpointEntry entry = table.read();
        if (entry == null) {
            return EarlierRun.none();
        }
        earlierEntries = entries.spans(connection.link());
        return entries.earlierRun(connection.link(), entry, earlierEntries, order);
    }

    @Override
    public Map<String, EarlierRun> relatives() throws SQLException {
        Map<String, EarlierRun> found = new TreeMap<>();
        Link link = connection.link();
        for (String other : table.names()) {
            CheckpointEntry entry = name.continues(other) ? table.named(other).glance() : null;
            if (entry != null) {
                JournalTable ofOther = JournalTable.of(journalTable, other);
                found.put(other, ofOther.earlierRun(link, entry, ofOther.spans(link), RowMark.BY_NUMBER));
            }
        }
        return found;
    }

    @Override
    public void replaceRelatives(Map<String, CheckpointEntry> changed) throws SQLException {
        connection.transaction().alone(false, () -> writeRelatives(changed));
        connection.tidy();
    }

    private void writeRelatives(Map<String, CheckpointEntry> changed) throws SQLException {
        for (Map.Entry<String, CheckpointEntry> other : changed.entrySet()) {
            table.named(other.getKey()).replace(other.getValue());
        }
    }

    @Override
    public boolean commitsWithWork() {
        return true;
    }

    /** Records the start in the open transaction, so that it commits with the work of the before-loop hook. */
    @Override
    public List<Participant> begin(Start start) throws SQLException, IOException {
        Recording own = new Recording(start);
        recording = own;
        return List.of(own, marks.on(worker), own.writer);
    }

    @Override
    public void startIsCommitted() {
        requireNonNull(recording).record.adopt();
        recording.journal.setOpen(true);
    }

    @Override
    public SharedRecord share(int connections) throws SQLException {
        marks.share();
        return requireNonNull(recording).share(connections);
    }

    @Override
    public boolean afterEarlyEnd(RowSet inDoubt) {
        try {
            boolean isMoved = requireNonNull(recording).moveToOutputs();
            if (!inDoubt.isEmpty()) {
                amend(entry -> entry.with(CheckpointEntry.IN_DOUBT, inDoubt.toString()));
            }
            return isMoved;
        } catch (EarlyEnd | SQLException | IOException e) {
            connection.tidy();
            return false;
        }
    }

    @Override
    public void amend(UnaryOperator<CheckpointEntry> change) throws SQLException, IOException {
        connection.transaction().alone(false, () -> {
            CheckpointEntry entry = table.read();
            if (entry != null) {
                CheckpointEntry changed = change.apply(entry);
                table.update(entry, changed);
                entries.deleteLeftovers(
                        connection.link(), KeptRows.extentsOf(changed).values(), true);
            }
        });
        connection.tidy();
    }

    @Override
    public void remove() throws SQLException {
        connection.transaction().alone(false, () -> {
            table.forget();
            entries.deleteAll(connection.link());
        });
        connection.tidy();
    }

    /** Keeps the checkpoint's row up to date while the run's rows are processed. */
    private final class Recording implements Participant {
        private final Start start;
        private final OutputTracker outputs;
        private final CheckpointRecord record;
        private final Journal journal;
        private final CheckpointFollower follower;
        private final JournalWriter writer;
        private boolean endIsPrepared;

        /**
         * Is true if the sinks may contain rows that are out of order, so that the checkpoint can no longer advance to
         * the sinks' ends.
         */
        private boolean isShared;

        Recording(Start start) throws SQLException, IOException {
            this.start = start;
            this.outputs = start.outputs();
            this.record = new CheckpointRecord(
                    table,
                    entries,
                    start.format(),
                    outputs.kept(),
                    start.earlier().entry());
            this.journal = new Journal(entries, name, new OutcomeRecords(marks, start), start.known());
            this.follower = new CheckpointFollower(record, journal, lock.isPooled(), worker.clock());
if (start.lastInPlace() > 0) {
                earlierEntries.forEach(span -> journal.pruneAfter(start.lastInPlace(), span));
            }
            long id = Journal.newWriter();
            OutputTracker.Place place = outputs.place();
            follower.startAt(place);
            connection.transaction().beginWith(() -> recordStart(place, id));
            this.writer = new JournalWriter(journal, id, worker, start.program());
        }

        private void recordStart(OutputTracker.Place place, long id) throws SQLException {
            Link link = connection.link();
            CheckpointEntry earlier = start.earlier().entry();
            if (earlier == null) {
                table.forget();
                marks.forget();
            }
            entries.deleteLeftovers(link, place.kept().values(), start.lastInPlace() > 0);
            journal.admit(link, id, 0);
            try {
                record.writeStart(
                        place,
                        earlier != null
                                && (earlier.phase() == Series.Phase.WORKING
                                        || start.earlier().backlog().hasRows()));
                writeRelatives(start.continued());
            } catch (IOException e) {
                throw new SQLException(Words.cause(e), Failure.GENERAL, e);
            }
        }

        /**
         * Several connections commit in no particular order. The checkpoint advances once their rows have been put in
         * order and written.
         */
        SharedRecord share(int connections) throws SQLException {
            List<Long> ids =
                    Stream.generate(Journal::newWriter).limit(connections).toList();
            connection.transaction().alone(false, () -> {
                for (long id : ids) {
                    journal.admit(connection.link(), id, 0);
                }
            });
            isShared = true;
            return new SharedRecord() {
                @Override
                public List<Participant> of(int index, Worker share, RowProgram program) {
                    JournalWriter ofShare = new JournalWriter(journal, ids.get(index), share, program);
                    return List.of(movingBy(share, ofShare), marks.on(share), ofShare);
                }

                @Override
                public void written(List<Input> rows, UnitOfWork given) throws IOException {
                    follower.reach(outputs.written(rows, given));
                }
            };
        }

        private Participant movingBy(Worker share, JournalWriter ofShare) {
            return new Participant() {
                @Override
                public boolean rejoin() throws SQLException {
                    if (share.connection() == connection) {
                        lock.takeAgain();
                    }
                    return false;
                }

                @Override
                public void committed() throws EarlyEnd {
                    if (follower.isDue()) {
                        ofShare.move(follower);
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
            if (unit.last) {
                if (journal.isOpen()) {
                    record.settle(connection.link());
                }
                OutputTracker.Place place = outputs.lastPlace();
                record.write(connection.link(), place, true);
                entries.deleteAllBut(connection.link(), place.kept().values());
                endIsPrepared = true;
            }
        }

        @Override
        public void committed() throws EarlyEnd {
            if (endIsPrepared || !journal.isOpen()) {
                record.adopt();
                journal.setOpen(!endIsPrepared);
            }
            if (journal.isOpen() && (follower.isDue() || writer.omitsRejects()) && reachSinks()) {
                writer.move(follower);
            }
        }

        private boolean reachSinks() throws EarlyEnd {
            OutputTracker.Place place = outputs.caughtUp();
            Optional.ofNullable(place).ifPresent(follower::reach);
            return place != null;
        }

        boolean moveToOutputs() throws EarlyEnd {
            if (journal.isOpen() && (isShared || reachSinks())) {
                writer.move(follower);
                return follower.hasRecorded(outputs.reach());
            }
            return false;
        }

        /** A run that is waiting for input still brings its checkpoint up to date. */
        @Override
        public boolean needsPulse() {
            return journal.isOpen() && !isShared && !follower.hasRecorded(outputs.reach());
        }

        @Override
        public void undone() {
            if (endIsPrepared || !journal.isOpen()) {
                record.discard();
            }
            endIsPrepared = false;
        }

        @Override
        public boolean rejoin() throws IOException, SQLException {
            lock.takeAgain();
            boolean[] written = {false};
            connection.transaction().alone(false, () -> written[0] = record.rejoin());
            if (written[0]) {
                record.adopt();
                journal.setOpen(!endIsPrepared);
            } else {
                record.discard();
            }
            return written[0] && endIsPrepared;
        }
    }
}
