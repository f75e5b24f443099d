package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.Threads;
import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Committer;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Progress under a name: {@link Marks} for the rows that are done, and where each output file ends. It finds the place again after a crash.
 * With marks by file or by key it is a {@link Series}, and never finishes.
 */
public final class Checkpoint implements Progress {
    /** From so many rows on, it pays to digest them while the sinks encode their output. */
    private static final int MANY_ROWS = 500;

    private final JobSpec job;
    private final Worker worker;
    private final JobConnection connection;
    private final Places places;
    private final OutputFiles files;
    private final CheckpointTable table;
    private final CheckpointLock lock;
    private final boolean pooled;
    private final StoredRows storedRows = new StoredRows();
    private final LooseRows looseRows = new LooseRows(storedRows);
    private final Marks marks;
    private final boolean isSeries;
    private final Participant ownMarks;
    private final RunLog log;

    private long pulses;
    private String steps = "";
    private List<String> input = List.of();
    private OutputFields shape = List::of;
    private volatile CheckpointTable.@Nullable Entry stored;

    /** What a transaction is to store, or may have stored before its connection was lost. */
    private volatile @Nullable Move pending;

    /** Of the rows whose output is written. Only with several connections is that more than is stored. */
    private @Nullable Reach reach;

    private @Nullable CompletableFuture<Marks.Tally> expected;

    /** Null unless this run or the last has several connections. */
    private @Nullable PartTable partTable;

    private final List<PartTable.Part> parts = new ArrayList<>();

    /** @param rows how many are done, in all runs */
    record Reach(long lastRow, long rows, long rejected, Marks.Tally tally) {}

    /** How far the sinks have got. */
    record Place(Reach reach, Map<String, Object> outputs) {}

    /** @param ofUnit whether it is part of a commit of the run's own loop, which will be told the outcome */
    private record Move(Reach reach, CheckpointTable.Entry entry, boolean ofUnit) {}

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
        this.places = job.spelling().places();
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
            this.marks = new FileMarks(table, MarkTable.open(connection, name), folder, looseRows);
        } else {
            this.marks = new PositionMarks(table, job.range(), storedRows);
        }
        this.isSeries = !(marks instanceof PositionMarks);
        this.ownMarks = marks.on(connection.link());
        this.lock = new CheckpointLock(connection, table);
        this.pooled = lock.isPooled();
        lock.take();
        this.log = RunLog.begin(connection, name, worker.listener()::note);
    }

    @Override
    public boolean read(RunTotals totals) throws SQLException {
        Link link = connection.link();
        // This also waits for an earlier run's commit, which may be the one that makes it have parts.
        CheckpointTable.Entry first = job.policy().startOver() ? null : table.read();
        if (job.policy().workers() > 1 || (first == null ? table.mayHaveParts() : first.hasParts())) {
            PartTable found = PartTable.open(connection, table.name());
            partTable = found;
            found.shutOutEarlierRuns(link);
            first = first == null ? null : table.read();
            if (first != null) {
                readParts(found, first);
            }
        }
        stored = first;
        return true;
    }

    private void readParts(PartTable from, CheckpointTable.Entry entry) throws SQLException {
        for (Map.Entry<String, Integer> part : from.list(connection.link()).entrySet()) {
            try (Spool rows = new Spool()) {
                from.load(connection.link(), part.getKey(), part.getValue(), rows);
                if (entry.series() == null) {
                    parts.add(
                            new PartTable.Part(part.getKey(), part.getValue(), storedRows.read(rows, entry.lastRow())));
                } else {
                    looseRows.read(rows, entry.series().through());
                }
            }
        }
    }

    private Series.@Nullable Phase phase() {
        CheckpointTable.Entry entry = stored;
        return entry == null || entry.series() == null ? null : entry.series().phase();
    }

    @Override
    public List<String> earlierFields() {
        CheckpointTable.Entry entry = stored;
        return isSeries && entry != null && entry.series() != null
                ? entry.series().input()
                : List.of();
    }

    @Override
    public boolean needsPulse() {
        return pooled && (isBegun() || !job.hooks().containsKey(Hook.BEFORE_LOOP));
    }

    @Override
    public boolean isBegun() {
        CheckpointTable.Entry entry = stored;
        return entry != null
                && (entry.series() != null
                        ? phase() == Series.Phase.WORKING
                        : hasRows(entry) || entry.finished() || entry.hasParts());
    }

    private boolean hasRows(CheckpointTable.Entry entry) {
        return entry.lastRow() > 0
                || !storedRows.isEmpty()
                || !looseRows.files().isEmpty();
    }

    @Override
    public RowProgram around(RowProgram program) {
        return storedRows.isEmpty() && looseRows.files().isEmpty() ? program : storedRows.around(program);
    }

    @Override
    public boolean passOverDone(RowQueue queue, List<Field> fields, OutputFields output, Worker ofRun)
            throws IOException, SQLException {
        steps = Digest.of(JsonText.of(Stream.concat(marks.identity(fields).stream(), Stream.of(job.keys()))
                .toList()));
        input = Field.names(fields);
        shape = output;
        CheckpointTable.Entry entry = stored;
        CheckpointTable.Entry earlier = entry != null && (hasRows(entry) || entry.finished()) ? entry : null;
        if (earlier != null) {
            checkSteps(earlier);
        }
        Map<?, ?> outputs = entry == null ? Map.of() : entry.parsedOutputs();
        boolean appends = isSeries && phase() == Series.Phase.ENDED;
        if (outputs.get("fields") instanceof List<?> names && earlier != null && earlier.lastRow() > 0 && !appends) {
            shape.settle(names.stream().map(String::valueOf).toList());
        }
        Optional.ofNullable(storedRows.fields()).ifPresent(shape::settle);
        looseRows.settle(shape);
        Marks.Tally tally = marks.passOverDone(queue, fields, earlier, worker);
        if (tally == null) {
            return false;
        }
        long done = earlier == null ? 0 : earlier.lastRow();
        reach = new Reach(isSeries ? 0 : done, done, earlier == null ? 0 : earlier.rejected(), tally);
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
        } else if (isSeries && !entry.steps().equals(steps) && !entry.steps().equals(CheckpointTable.ANY_STEPS)) {
            throw table.mismatch(
                    "the steps are not those of the run that it records",
                    Setting.FORGET_STEPS.set("go on with the new steps, and leave done what is done", table.name()));
        } else if (!isSeries && !entry.steps().equals(steps)) {
            throw table.mismatch(Text.of(
                    "the steps, ",
                    Setting.FROM_ROW,
                    " or the input's fields are not those of the run that it records"));
        }
    }

    /** Where the files end must be on record before a row is added to them, whatever becomes of the before-loop hook. */
    @Override
    public void begin(List<SinkWriter> writers, UnitOfWork.Form form) throws SQLException, IOException, EarlyEnd {
        try (UnitOfWork loose = new UnitOfWork(form)) {
            long rows = looseRows.addTo(loose, input);
            for (SinkWriter writer : writers) {
                writer.prepare(loose);
            }
            Reach before = requireNonNull(reach);
            reach = new Reach(
                    before.lastRow(), before.rows() + rows, before.rejected() + loose.rejects.size(), before.tally());
            connection.transaction().alone(false, this::recordStart);
            before.tally().stored();
            worker.totals().rowsRead += rows;
            worker.totals().rowsRejected += loose.rejects.size();
            Committer.tellAll(writers, Participant::committed);
        }
    }

    private void recordStart() throws SQLException, IOException {
        if (job.policy().startOver()) {
            table.forget();
        }
        CheckpointTable.Entry before = stored;
        // Rows that are known by their keys have all been written now.
        boolean keepsParts = before != null && before.hasParts() && !(marks instanceof KeyMarks);
        CheckpointTable.Entry start = entry(
                place(), phase() == Series.Phase.WORKING ? Series.Phase.WORKING : Series.Phase.STARTED, keepsParts);
        if (!keepsParts) {
            deleteParts();
        }
        if (before == null) {
            marks.forget();
            table.insert(start);
        } else {
            table.update(before, start);
        }
        requireNonNull(reach).tally().store(connection.link());
        stored = start;
    }

    private void deleteParts() throws SQLException {
        if (partTable != null) {
            partTable.deleteAll(connection.link());
        }
    }

    private CheckpointTable.Entry entry(Place place, Series.Phase phase, boolean hasParts) {
        Reach to = place.reach();
        Series series = isSeries ? new Series(phase, hasParts, to.lastRow(), input, marks.folder()) : null;
        Map<String, Object> outputs = new LinkedHashMap<>(pooled ? Map.of("pulse", pulses++) : Map.of());
        outputs.putAll(place.outputs());
        if (series != null) {
            outputs.put("series", series.asJson());
        }
        return new CheckpointTable.Entry(
                steps,
                isSeries ? to.rows() : to.lastRow(),
                to.tally().summary(),
                to.rejected(),
                !isSeries && phase == Series.Phase.ENDED,
                JsonText.of(outputs),
                hasParts,
                series);
    }

    Place place() throws IOException {
        return place(requireNonNull(reach));
    }

    private Place place(Reach to) throws IOException {
        Map<String, Object> outputs = new LinkedHashMap<>();
        if (shape.isSettled()) {
            outputs.put("fields", Field.names(shape.fields()));
        }
        outputs.putAll(files.ends());
        return new Place(to, outputs);
    }

    /** The before-loop hook's work is committed together with the record that the run has begun. */
    @Override
    public SharedRecord share(int connections) throws IOException, SQLException {
        SharedCheckpoint shared = new SharedCheckpoint(this, marks, requireNonNull(partTable), parts);
        marks.share();
        connection.transaction().begin(false);
        shared.admit(connection.link(), connections);
        CheckpointTable.Entry begun = entry(place(), Series.Phase.WORKING, true);
        table.update(requireNonNull(stored), begun);
        connection.transaction().commit();
        stored = begun;
        return shared;
    }

    /** What is stored of a connection's transaction, until the checkpoint has passed it. */
    Spool part(UnitOfWork unit) {
        List<String> output = Field.names(shape.fields());
        return isSeries
                ? LooseRows.of(unit, output, input, places, marks instanceof FileMarks byFile ? byFile : null)
                : StoredRows.of(unit, output, files.hasOutput());
    }

    /** The output of these rows is written. */
    void pass(List<Input> rows, long rejects) {
        Reach before = requireNonNull(reach);
        reach = new Reach(
                rows.get(rows.size() - 1).last(),
                before.rows() + rows.stream().mapToLong(Input::size).sum(),
                before.rejected() + rejects,
                before.tally().plus(rows.stream()));
    }

    /** Stores the place, in a transaction that the work begins. */
    void moveTo(Place place, JobConnection on, Transaction.Work<IOException> work) throws SQLException, IOException {
        on.transaction().alone(false, () -> {
            work.run();
            settle(table.on(on.link()));
            write(place, entry(place, Series.Phase.WORKING, true), on.link(), false);
        });
        adopt();
    }

    private void write(Place place, CheckpointTable.Entry entry, Link link, boolean ofUnit)
            throws SQLException, IOException {
        table.on(link).update(requireNonNull(stored), entry);
        place.reach().tally().store(link);
        pending = new Move(place.reach(), entry, ofUnit);
    }

    private Reach adopt() {
        Move move = requireNonNull(pending);
        stored = move.entry();
        move.reach().tally().stored();
        pending = null;
        return move.reach();
    }

    /** Learns what became of a move whose commit gave no answer. */
    private void settle(CheckpointTable on) throws SQLException {
        Move move = pending;
        if (move != null && move.entry().equals(on.read())) {
            adopt();
        }
        pending = null;
    }

    @Override
    public void expect(UnitOfWork unit) {
        Marks.Tally before = requireNonNull(reach).tally();
        expected = unit.rows() < MANY_ROWS
                ? CompletableFuture.completedFuture(before.plus(unit.inputs()))
                : Threads.meanwhile(() -> before.plus(unit.inputs()));
    }

    /** Comes after the sinks, whose new ends it stores. */
    @Override
    public void prepare(UnitOfWork unit) throws IOException, SQLException {
        Reach from = requireNonNull(reach);
        Place place = place(new Reach(
                unit.isEmpty() ? from.lastRow() : unit.lastRow(),
                from.rows() + unit.rows(),
                from.rejected() + unit.rejects.size(),
                requireNonNull(expected).join()));
        settle(table);
        try {
            ownMarks.prepare(unit);
        } catch (SQLException e) {
            // No row is to blame, so the calls must not be made again to find one.
            throw new IOException("their keys cannot be recorded: " + Words.cause(e), e);
        }
        Series.Phase phase = unit.last
                ? Series.Phase.ENDED
                : unit.isEmpty() ? requireNonNullElse(phase(), Series.Phase.STARTED) : Series.Phase.WORKING;
        write(place, entry(place, phase, requireNonNull(stored).hasParts() && !unit.last), connection.link(), true);
        if (unit.last) {
            deleteParts();
        }
    }

    @Override
    public void committed() throws EarlyEnd {
        reach = adopt();
        ownMarks.committed();
    }

    @Override
    public void undone() throws IOException {
        Move move = pending;
        pending = move != null && move.ofUnit() ? null : move;
        ownMarks.undone();
        if (expected != null) {
            expected.exceptionally(error -> requireNonNull(reach).tally()).join();
        }
    }

    @Override
    public boolean keepsRecord() {
        return true;
    }

    void lockAgain(JobConnection on) throws SQLException {
        if (on == connection) {
            lock.takeAgain();
        }
    }

    @Override
    public boolean rejoin() throws IOException, SQLException {
        lock.takeAgain();
        Move move = pending;
        boolean[] moved = {false};
        connection.transaction().alone(false, () -> {
            CheckpointTable.Entry found = table.read();
            moved[0] = move != null && move.entry().equals(found);
            if (!moved[0] && !Objects.equals(stored, found)) {
                throw table.changedByOther();
            }
        });
        return moved[0] && requireNonNull(move).ofUnit();
    }

    @Override
    public void ended(RunTotals totals, int exitCode, @Nullable String error) {
        log.end(totals, exitCode, error);
    }

    @Override
    public void close() {
        storedRows.close();
        marks.close();
    }
}
