package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.connection.Threads;
import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Progress as a position: the last row that is done, and where each output file ends. It finds the place again after a crash. */
public final class Checkpoint implements Progress {
    /** Long enough for a server to notice that the run which holds the name was killed. */
    private static final Duration WAIT = Duration.ofSeconds(5);

    /** Several times the interval of a waiting run's pulse. */
    private static final Duration STILL = Duration.ofSeconds(1);

    /** From so many rows on, it pays to digest them while the sinks encode their output. */
    private static final int MANY_ROWS = 500;

    private final String name;
    private final JobConnection connection;
    private final boolean pooled;
    private long pulses;
    private final JobSpec job;

    private String steps = "";
    private OutputFields shape = List::of;
    private final Map<Setting, Sink.Resumable> files = new LinkedHashMap<>();
    private final CheckpointTable table;

    private volatile CheckpointTable.@Nullable Entry stored;
    private CheckpointTable.@Nullable Entry prepared;
    /** Of the rows whose output is written. Only with several connections is that more than is stored. */
    private Digest done = new Digest();

    private long lastRow;
    private long rejected;
    private CompletableFuture<Digest> preparedDigest = CompletableFuture.completedFuture(done);

    /** Null unless this run or the last has several connections. */
    private @Nullable PartTable partTable;

    private final List<PartTable.Part> parts = new ArrayList<>();
    private final StoredRows storedRows = new StoredRows();

    /** How far the sinks have got. */
    record Place(long lastRow, String rows, long rejected, Map<String, Object> outputs) {}

    /** Takes the name. */
    public Checkpoint(JobSpec job, JobConnection connection, Map<Setting, Sink> sinks) throws SQLException {
        this.name = requireNonNull(job.policy().checkpoint());
        this.job = job;
        this.connection = connection;
        sinks.forEach((role, sink) -> {
            if (!(sink instanceof Sink.Resumable file)) {
                throw Problem.refused(
                        Setting.CHECKPOINT,
                        " cannot write each row exactly once to " + sink.name()
                                + ", which cannot be cut back after a crash. Give ",
                        role,
                        " a CSV or JSON Lines file.");
            }
            files.put(role, file);
        });
        this.table = new CheckpointTable(connection, name);
        this.pooled = connection.link().pooler() != null;
        if (!connection.lock(table.identity(), WAIT) || (pooled && !staysStill())) {
            throw Problem.of(
                    CallpipeException.Code.PROGRESS_IN_USE,
                    "Checkpoint " + name
                            + " is in use by another run. Wait for that run to end; if it is dead, end its connection on the server.");
        }
    }

    /** Behind a pooler a run holds the lock only during its transactions. Between them, its record shows that it lives. */
    private boolean staysStill() throws SQLException {
        CheckpointTable.Entry seen = table.read();
        for (int look = 0; seen != null && !seen.finished() && look < WAIT.dividedBy(STILL); look++) {
            new StopRequest().await(STILL);
            CheckpointTable.Entry before = seen;
            seen = connection.lock(table.identity(), WAIT) ? table.read() : null;
            if (seen == null || seen.equals(before)) {
                return seen != null;
            }
        }
        return seen == null || seen.finished();
    }

    @Override
    public boolean read(RunTotals totals) throws SQLException {
        Link link = connection.link();
        // This also waits for an earlier run's commit, which may be the one that makes it have parts.
        CheckpointTable.Entry first = job.policy().startOver() ? null : table.read();
        if (job.policy().workers() > 1 || (first == null ? table.hasParts() : first.hasParts())) {
            PartTable found = PartTable.open(connection, name);
            partTable = found;
            found.shutOutEarlierRuns(link);
            first = first == null ? null : table.read();
            for (Map.Entry<String, Integer> part : first == null
                    ? Set.<Map.Entry<String, Integer>>of()
                    : found.list(link).entrySet()) {
                try (Spool rows = new Spool()) {
                    found.load(link, part.getKey(), part.getValue(), rows);
                    parts.add(new PartTable.Part(
                            part.getKey(),
                            part.getValue(),
                            storedRows.read(rows, requireNonNull(first).lastRow())));
                }
            }
        }
        stored = first;
        lastRow = first == null ? 0 : first.lastRow();
        rejected = first == null ? 0 : first.rejected();
        return true;
    }

    @Override
    public boolean needsPulse() {
        return pooled && (isBegun() || !job.hooks().containsKey(Hook.BEFORE_LOOP));
    }

    @Override
    public boolean isBegun() {
        CheckpointTable.Entry entry = stored;
        return entry != null && (hasRows() || entry.finished() || entry.hasParts());
    }

    private boolean hasRows() {
        return lastRow > 0 || !storedRows.isEmpty();
    }

    @Override
    public RowProgram around(RowProgram program) {
        return storedRows.around(program);
    }

    @Override
    public boolean passOverDone(RowQueue queue, List<Field> input, OutputFields output, Worker worker)
            throws IOException {
        steps = Digest.of(JsonText.of(List.of(Field.names(input), job.range().from(), job.keys())));
        shape = output;
        CheckpointTable.Entry entry = stored;
        Map<?, ?> outputs = entry == null ? Map.of() : (Map<?, ?>) requireNonNull(JsonText.parse(entry.outputs()));
        if (entry != null && (hasRows() || entry.finished())) {
            if (!entry.steps().equals(steps)) {
                throw changed(Text.of(
                        "the steps, ",
                        Setting.FROM_ROW,
                        " or the input's fields are not those of the run that it records"));
            }
            boolean same = skipDone(queue, entry, worker.totals());
            if (worker.stop().isRequested()) {
                return false;
            } else if (entry.finished()) {
                worker.note(
                        "Checkpoint " + name + " is finished, so nothing was run. ",
                        news(same, entry.lastRow(), queue.next()));
                return false;
            } else if (!same) {
                throw changed("the input's rows up to row " + entry.lastRow() + ", which are done, have changed");
            }
            long changed = storedRows.check(queue);
            if (worker.stop().isRequested()) {
                return false;
            } else if (changed > 0) {
                throw changed("the input's row " + changed + ", which is done, has changed");
            }
            worker.note("Checkpoint " + name + ": going on after row " + entry.lastRow() + ".");
        }
        resumeFiles(outputs, hasRows());
        if (outputs.get("fields") instanceof List<?> fields && entry != null && entry.lastRow() > 0) {
            shape.settle(fields.stream().map(String::valueOf).toList());
        }
        Optional.ofNullable(storedRows.fields()).ifPresent(shape::settle);

        return true;
    }

    /** What has become of a finished run's input. */
    private static Text news(boolean same, long lastRow, @Nullable Input added) {
        Remedy again = Setting.START_OVER.set("forget it and run every row again");
        if (!same) {
            return Text.of(
                    "Its input has changed: the rows up to row " + lastRow + " are not those that it ran"
                            + (added == null ? "." : ", and row " + added.number() + " is the first past them."),
                    again);
        }
        return added == null
                ? Text.of(again)
                : Text.of(
                        "Its input has grown: row " + added.number() + " is the first new one.",
                        Setting.FROM_ROW.set(
                                "run the new rows under another checkpoint's name", Long.toString(added.number())),
                        Setting.APPEND.set("keep the earlier output"));
    }

    /** @return whether those rows are as they were */
    private boolean skipDone(RowQueue queue, CheckpointTable.Entry entry, RunTotals totals) throws IOException {
        long number = 0;
        while (number < entry.lastRow()) {
            Input row = queue.next();
            if (row == null) {
                break;
            }
            number = row.last();
            add(done, row);
        }

        totals.committedThrough = Math.max(entry.lastRow(), totals.committedThrough);
        totals.rejectedEarlier = entry.rejected();
        return done.hex().equals(entry.rows());
    }

    static void add(Digest digest, Input row) {
        for (Input line : row.lines()) {
            digest.add(line.raw() == null ? line.values() : new Object[] {line.raw()});
        }
    }

    private void resumeFiles(Map<?, ?> outputs, boolean begun) throws IOException {
        for (Setting role : List.of(Setting.OUT, Setting.REJECTS, Setting.NO_RESULT_OUT)) {
            Sink.Resumable file = files.get(role);
            Map<?, ?> earlier = outputs.get(role.key()) instanceof Map<?, ?> found ? found : Map.of();
            boolean same = file != null && file.identity().equals(earlier.get("file"));
            // Rejects may be added after a failure: no earlier row belongs in them.
            boolean mayDiffer = !begun || (earlier.isEmpty() && (file == null || role == Setting.REJECTS));
            if (!same && !mayDiffer) {
                throw changed(Text.of("its ", role, " was " + requireNonNullElse(earlier.get("file"), "not given")));
            }
            if (file != null) {
                file.resumeAt(same ? (String) earlier.get("end") : null);
            }
        }
    }

    private CallpipeException changed(Object what) {
        return Problem.of(
                CallpipeException.Code.PROGRESS_MISMATCH,
                "Cannot go on from checkpoint " + name + ": ",
                what,
                ". Put that back.",
                Setting.START_OVER.set("forget the checkpoint instead, and run every row again"));
    }

    /** Where the files end must be on record before a row is added to them, whatever becomes of the before-loop hook. */
    @Override
    public void begin() throws SQLException, IOException {
        connection.transaction().alone(false, this::recordStart);
    }

    private void recordStart() throws SQLException, IOException {
        if (job.policy().startOver()) {
            table.forget();
        }
        CheckpointTable.Entry before = stored;
        CheckpointTable.Entry start = entry(place(), false, before != null && before.hasParts());
        if (before == null) {
            deleteParts();
            table.insert(start);
        } else {
            update(table, before, start);
        }
        stored = start;
    }

    private void deleteParts() throws SQLException {
        if (partTable != null) {
            partTable.deleteAll(connection.link());
        }
    }

    private CheckpointTable.Entry entry(Place place, boolean finished, boolean hasParts) {
        Map<String, Object> outputs = new LinkedHashMap<>(pooled ? Map.of("pulse", pulses++) : Map.of());
        outputs.putAll(place.outputs());
        return new CheckpointTable.Entry(
                steps, place.lastRow(), place.rows(), place.rejected(), finished, JsonText.of(outputs), hasParts);
    }

    Place place() throws IOException {
        return new Place(lastRow, done.hex(), rejected, outputs());
    }

    private Map<String, Object> outputs() throws IOException {
        Map<String, Object> outputs = new LinkedHashMap<>();

        if (shape.isSettled()) {
            outputs.put("fields", Field.names(shape.fields()));
        }
        for (Map.Entry<Setting, Sink.Resumable> file : files.entrySet()) {
            outputs.put(
                    file.getKey().key(),
                    new TreeMap<>(Map.of(
                            "file",
                            file.getValue().identity(),
                            "end",
                            file.getValue().mark())));
        }
        return outputs;
    }

    /** The before-loop hook's work is committed together with the record that the run has begun. */
    @Override
    public SharedRecord share(int connections) throws IOException, SQLException {
        SharedCheckpoint shared = new SharedCheckpoint(this, requireNonNull(partTable), parts);
        connection.transaction().begin(false);
        shared.admit(connection.link(), connections);
        CheckpointTable.Entry begun = entry(place(), false, true);
        update(table, requireNonNull(stored), begun);
        connection.transaction().commit();
        stored = begun;
        return shared;
    }

    /** What is stored of a connection's transaction, until the checkpoint has passed it. */
    Spool part(UnitOfWork unit) {
        return StoredRows.of(unit, Field.names(shape.fields()), files.containsKey(Setting.OUT));
    }

    /** The output of these rows is written. */
    void pass(List<Input> rows, long rejects) {
        rows.forEach(row -> add(done, row));
        lastRow = rows.get(rows.size() - 1).last();
        rejected += rejects;
    }

    /** Stores the place, in a transaction that the work begins. */
    void moveTo(Place place, JobConnection on, Transaction.Work<IOException> work) throws SQLException, IOException {
        CheckpointTable.Entry next = entry(place, false, true);
        on.transaction().alone(false, () -> {
            work.run();
            update(table.on(on.link()), requireNonNull(stored), next);
        });
        stored = next;
    }

    @Override
    public void expect(UnitOfWork unit) {
        Digest digest = done.copy();
        Supplier<Digest> adding = () -> {
            unit.inputs().forEachOrdered(row -> add(digest, row));
            return digest;
        };
        preparedDigest = unit.rows() < MANY_ROWS
                ? CompletableFuture.completedFuture(adding.get())
                : Threads.meanwhile(adding::get);
    }

    /** Comes after the sinks, whose new ends it stores. */
    @Override
    public void prepare(UnitOfWork unit) throws IOException, SQLException {
        CheckpointTable.Entry before = requireNonNull(stored);
        Place place = new Place(
                unit.isEmpty() ? lastRow : unit.lastRow(),
                preparedDigest.join().hex(),
                rejected + unit.rejects.size(),
                outputs());
        prepared = entry(place, unit.last, before.hasParts() && !unit.last);
        update(table, before, prepared);
        if (unit.last) {
            deleteParts();
        }
    }

    private void update(CheckpointTable on, CheckpointTable.Entry before, CheckpointTable.Entry after)
            throws IOException, SQLException {
        if (!on.update(before, after)) {
            throw new IOException("something else has changed or removed checkpoint " + name);
        }
    }

    @Override
    public void committed() {
        CheckpointTable.Entry entry = requireNonNull(prepared);
        stored = entry;
        done = preparedDigest.join();
        lastRow = entry.lastRow();
        rejected = entry.rejected();
    }

    @Override
    public void undone() {
        prepared = null;
        preparedDigest.exceptionally(error -> done).join();
    }

    @Override
    public void close() {
        storedRows.close();
    }
}
