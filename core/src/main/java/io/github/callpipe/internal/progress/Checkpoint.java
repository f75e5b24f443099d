package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.Threads;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Committer;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.progress.entry.Backlog;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Progress under a name. Each row's outcome commits with its work, in the {@link Journal}. The outputs follow the commits, and
 * the checkpoint's own row follows the outputs, with {@link Marks} for the rows that they have. After a crash, the outputs are
 * cut back to that row and brought up to date from the journal. With marks by file or by key it is a {@link Series}, and never finishes.
 */
public final class Checkpoint implements Progress, Participant {
    /** From so many rows on, it pays to digest them while the journal is written. */
    private static final int MANY_ROWS = 500;

    private final JobSpec job;
    private final Worker worker;
    private final JobConnection connection;
    private final OutputFiles files;
    private final CheckpointTable table;
    private final CheckpointLock lock;
    private final Marks marks;
    private final CheckpointRecord record;
    private final Journal journal;
    private final CheckpointFollower follower;
    private final RunLog log;
    private @Nullable JournalWriter writer;

    private Backlog backlog = Backlog.empty();
    private List<JournalTable.Span> earlierEntries = List.of();
    private @Nullable Recovered recovered;
    private OutputFields shape = List::of;
    private List<SinkWriter> sinks = List.of();
    private String steps = "";

    /** Of the rows that the sinks have been given, and of those that they will have after the next commit. */
    private CheckpointRecord.@Nullable Reach reach;

    private CheckpointRecord.@Nullable Reach prepared;
    private @Nullable CompletableFuture<Marks.Tally> expected;
    private boolean endIsPrepared;
    private boolean hasEnded;

    /** Whether the sinks may have rows that are out of order, so that the checkpoint can follow them no further. */
    private boolean isShared;

    /**
     * Takes the name.
     *
     * @param folder the input, if it is one
     */
    public Checkpoint(JobSpec job, Worker worker, Map<Setting, Sink> sinks, @Nullable SeveralSources folder)
            throws SQLException {
        String name = requireNonNull(job.policy().checkpoint());
        this.job = job;
        this.worker = worker;
        this.connection = worker.connection();
        this.files = new OutputFiles(sinks);
        this.table = CheckpointTable.open(connection, name);
        if (!job.oncePer().isEmpty()) {
            this.marks = new KeyMarks(job, MarkTable.open(connection, name), worker);
        } else if (folder != null) {
            Problem.require(
                    job.range().equals(Range.ALL),
                    "A ",
                    Setting.CHECKPOINT,
                    " over a folder finds its own place, so it goes with none of ",
                    Setting.FROM_ROW,
                    ", ",
                    Setting.LIMIT,
                    " and ",
                    Setting.SKIP_ROWS,
                    ".");
            this.marks = new FileMarks(table, MarkTable.open(connection, name), folder);
        } else {
            this.marks = new PositionMarks(table, job.range());
        }
        this.record = new CheckpointRecord(table, marks, job.hooks().get(Hook.BEFORE_LOOP));
        this.journal = new Journal(JournalTable.open(connection, name), name, marks, files.hasOutput());
        this.follower =
                new CheckpointFollower(record, journal, connection.link().pooler() != null);
        this.lock = new CheckpointLock(connection, table);
        lock.take();
        this.log = RunLog.begin(connection, name, worker.listener()::note);
    }

    @Override
    public boolean read(RunTotals totals) throws SQLException {
        journal.shutOutEarlierRuns(connection);
        PartMigration.run(connection, table, journal.table());
        if (!job.policy().startOver()) {
            record.wasRead(table.read());
        }
        if (record.stored() != null) {
            earlierEntries = journal.table().spans(connection.link());
            backlog = journal.table().backlog(connection.link(), earlierEntries, marks.order());
        }
        return true;
    }

    @Override
    public List<String> earlierFields() {
        CheckpointTable.Entry entry = record.stored();
        return marks.neverFinishes() && entry != null && entry.series() != null
                ? entry.series().input()
                : List.of();
    }

    @Override
    public boolean isBegun() {
        CheckpointTable.Entry entry = record.stored();
        return entry != null
                && (record.hasRunHook()
                        || backlog.hasRows()
                        || (entry.series() != null
                                ? record.phase() == Series.Phase.WORKING
                                : entry.lastRow() > 0 || entry.finished()));
    }

    @Override
    public KnownOutcomes known() {
        return journal.known();
    }

    @Override
    public boolean skipDone(RowQueue queue, List<Field> fields, RowProgram program, UnitOfWork.Form form)
            throws IOException, SQLException {
        steps = Digest.of(JsonText.of(Stream.concat(marks.identity(fields).stream(), Stream.of(job.keys()))
                .toList()));
        record.describeRun(steps, Field.names(fields));
        journal.setInputNames(Field.names(fields));
        shape = program.shape();
        CheckpointTable.Entry entry = record.stored();
        CheckpointTable.Entry earlier =
                entry != null && (entry.lastRow() > 0 || entry.finished() || backlog.hasRows()) ? entry : null;
        if (earlier != null) {
            checkSteps(earlier);
        }
        Map<?, ?> outputs = entry == null ? Map.of() : entry.parsedOutputs();
        boolean appends = marks.neverFinishes() && record.phase() == Series.Phase.ENDED;
        if (outputs.get("fields") instanceof List<?> names && earlier != null && earlier.lastRow() > 0 && !appends) {
            shape.settle(names.stream().map(String::valueOf).toList());
        }
        Recovered rows = new Recovered(form, journal.known(), program, Field.names(fields), worker);
        recovered = rows;
        Marks.Tally tally = marks.skipDone(queue, fields, earlier, backlog, rows, worker);
        if (tally == null) {
            return false;
        }
        UnitOfWork first = rows.first();
        long done = earlier == null ? 0 : earlier.lastRow();
        reach = new CheckpointRecord.Reach(
                marks.neverFinishes() ? 0 : first.isEmpty() ? done : first.lastRow(),
                done + first.rows(),
                (earlier == null ? 0 : earlier.rejected()) + first.rejects.size(),
                tally);
        if (appends) {
            files.append();
        } else {
            files.resume(outputs, earlier != null, table);
        }
        return true;
    }

    private void checkSteps(CheckpointTable.Entry entry) {
        String recorded = entry.series() == null ? "" : entry.rows();
        if (!marks.kind().equals(recorded)) {
            throw table.mismatch(
                    recorded.startsWith(KeyMarks.KIND) && marks instanceof KeyMarks
                            ? Text.of("the fields of ", Setting.ONCE_PER, " are not those whose keys it records")
                            : "it records " + (recorded.isEmpty() ? "a position" : recorded.replaceFirst(" .*", ""))
                                    + ", and this run would not");
        } else if (marks.neverFinishes()
                && !entry.steps().equals(steps)
                && !entry.steps().equals(CheckpointTable.ANY_STEPS)) {
            throw table.mismatch(
                    "the steps are not those of the run that it records",
                    Setting.FORGET_STEPS.set("go on with the new steps, and leave done what is done", table.name()));
        } else if (!marks.neverFinishes() && !entry.steps().equals(steps)) {
            throw table.mismatch(Text.of(
                    "the steps, ",
                    Setting.FROM_ROW,
                    " or the input's fields are not those of the run that it records"));
        }
    }

    /** Brings the outputs up to date, and records the start in the open transaction, so that it commits with the work of hook before-loop. */
    @Override
    public List<Participant> begin(List<SinkWriter> sinkWriters, RowProgram program)
            throws SQLException, IOException, EarlyEnd {
        sinks = sinkWriters;
        UnitOfWork first = requireNonNull(recovered).first();
        Committer.tellAll(sinks, sink -> Committer.prepareCommitted(sink, first));
        Committer.tellAll(sinks, Participant::committed);
        Committer.tellAll(sinks, Participant::catchUp);
        if (marks.neverFinishes()) {
            // No run has ended with these rows yet, so their rejects count for this one's exit code.
            worker.totals().rowsRead += first.rows();
            worker.totals().rowsRejected += first.rejects.size();
        }
        first.close();
        long lastInPlace = journal.known().lastRow();
        earlierEntries.forEach(span -> journal.pruneAfter(lastInPlace, span));

        long id = Journal.newWriter();
        CheckpointRecord.Place place = place();
        follower.startAt(place);
        boolean isResumed = record.phase() == Series.Phase.WORKING || backlog.hasRows();
        connection.transaction().beginWith(() -> recordStart(place, id, isResumed));
        JournalWriter own = new JournalWriter(journal, id, worker, program);
        writer = own;
        return List.of(this, marks.on(worker), own);
    }

    private void recordStart(CheckpointRecord.Place place, long writer, boolean isResumed) throws SQLException {
        Link link = connection.link();
        if (record.stored() == null) {
            table.forget();
            marks.forget();
        }
        if (journal.known().lastRow() == 0) {
            journal.table().deleteAll(link);
        }
        journal.admit(link, writer, 0);
        try {
            record.writeStart(place, isResumed);
        } catch (IOException e) {
            throw new SQLException(Words.cause(e), Failure.GENERAL, e);
        }
    }

    @Override
    public void startIsCommitted() {
        record.adopt();
        journal.setOpen(true);
    }

    private CheckpointRecord.Place place() throws IOException {
        Map<String, Object> outputs = new LinkedHashMap<>();
        if (shape.isSettled()) {
            outputs.put("fields", Field.names(shape.fields()));
        }
        outputs.putAll(files.ends());
        return new CheckpointRecord.Place(requireNonNull(reach), outputs);
    }

    @Override
    public SharedRecord share(int connections) throws SQLException {
        marks.share();
        List<Long> ids = Stream.generate(Journal::newWriter).limit(connections).toList();
        connection.transaction().alone(false, () -> {
            for (long id : ids) {
                journal.admit(connection.link(), id, 0);
            }
        });
        isShared = true;
        return new Shared(ids);
    }

    /** Several connections commit in no order. The checkpoint follows the rows once they have been put in order and written. */
    private final class Shared implements SharedRecord {
        private final List<Long> ids;

        Shared(List<Long> ids) {
            this.ids = ids;
        }

        @Override
        public List<Participant> of(int index, Worker share, RowProgram program) {
            JournalWriter ofShare = new JournalWriter(journal, ids.get(index), share, program);
            return List.of(
                    new Participant() {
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
                    },
                    marks.on(share),
                    ofShare);
        }

        @Override
        public void written(List<Input> rows, long rejects) throws IOException {
            CheckpointRecord.Reach before = requireNonNull(reach);
            reach = new CheckpointRecord.Reach(
                    rows.get(rows.size() - 1).last(),
                    before.rows() + rows.stream().mapToLong(Input::size).sum(),
                    before.rejected() + rejects,
                    before.tally().plus(rows.stream()));
            follower.reach(place());
        }
    }

    @Override
    public void expect(UnitOfWork unit) {
        Marks.Tally before = requireNonNull(reach).tally();
        expected = unit.rows() < MANY_ROWS
                ? CompletableFuture.completedFuture(before.plus(unit.inputs()))
                : Threads.meanwhile(() -> before.plus(unit.inputs()));
    }

    /** The last unit is empty, and the sinks have caught up with all before it. So the end can be recorded in its transaction. */
    @Override
    public void prepare(UnitOfWork unit) throws IOException, SQLException {
        CheckpointRecord.Reach from = requireNonNull(reach);
        prepared = new CheckpointRecord.Reach(
                unit.isEmpty() ? from.lastRow() : unit.lastRow(),
                from.rows() + unit.rows(),
                from.rejected() + unit.rejects.size(),
                from.tally());
        if (unit.last) {
            if (journal.isOpen()) {
                record.settle(connection.link());
            }
            record.write(connection.link(), place(), true);
            journal.table().deleteAll(connection.link());
            endIsPrepared = true;
        }
    }

    @Override
    public void committed() throws EarlyEnd {
        CheckpointRecord.Reach to = requireNonNull(prepared);
        reach = new CheckpointRecord.Reach(
                to.lastRow(), to.rows(), to.rejected(), requireNonNull(expected).join());
        if (endIsPrepared || !journal.isOpen()) {
            record.adopt();
            journal.setOpen(!endIsPrepared);
            hasEnded = endIsPrepared;
        }
        if (!hasEnded && (follower.isDue() || requireNonNull(writer).omitsRejects()) && reachSinks()) {
            requireNonNull(writer).move(follower);
        }
    }

    /** A run that waits still brings its record up to date. */
    @Override
    public boolean needsPulse() {
        return journal.isOpen() && !isShared && !follower.hasRecorded(requireNonNull(reach));
    }

    /** @return false if a sink lacks rows, which then stay in the journal for the next run */
    private boolean reachSinks() throws EarlyEnd {
        Committer.tellAll(sinks, Participant::catchUp);
        if (sinks.stream().anyMatch(SinkWriter::lacksRows)) {
            return false;
        }
        try {
            follower.reach(place());
            return true;
        } catch (IOException e) {
            throw EarlyEnd.ofOutput("Cannot tell where the output ends", e);
        }
    }

    @Override
    public void undone() {
        if (endIsPrepared || !journal.isOpen()) {
            record.discard();
        }
        endIsPrepared = false;
        if (expected != null) {
            expected.exceptionally(error -> requireNonNull(reach).tally()).join();
        }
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

    /** Nothing rests on this. It spares the next run the work of reading the journal. */
    @Override
    public void afterEarlyEnd() {
        try {
            if (journal.isOpen() && (isShared || reachSinks())) {
                requireNonNull(writer).move(follower);
            }
        } catch (EarlyEnd e) {
            connection.tidy();
        }
    }

    @Override
    public void ended(RunTotals totals, int exitCode, @Nullable String error) {
        log.end(totals, exitCode, error);
    }

    @Override
    public void close() {
        backlog.close();
        Optional.ofNullable(recovered).ifPresent(Recovered::close);
        marks.close();
    }
}
