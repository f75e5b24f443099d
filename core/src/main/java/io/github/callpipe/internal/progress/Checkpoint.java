package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Progress as a position: the last row that is done, and where each output file ends. It finds the place again after a crash. */
public final class Checkpoint implements Progress {
    /** Long enough for a server to notice that the run which holds the name was killed. */
    private static final Duration WAIT = Duration.ofSeconds(5);

    /** Several times the interval of a waiting run's pulse. */
    private static final Duration STILL = Duration.ofSeconds(1);

    private final String name;
    private final JobConnection connection;
    private final boolean pooled;
    private long pulses;
    private final JobSpec job;

    private String steps = "";
    private OutputFields shape = List::of;
    private final Map<Setting, Sink.Resumable> files = new LinkedHashMap<>();
    private final CheckpointTable table;

    private CheckpointTable.@Nullable Entry stored;
    private CheckpointTable.@Nullable Entry prepared;
    private Digest done = new Digest();
    private Digest preparedDigest = done;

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
        stored = job.policy().startOver() ? null : table.read();
        return true;
    }

    @Override
    public boolean needsPulse() {
        return pooled && (isBegun() || !job.hooks().containsKey(Hook.BEFORE_LOOP));
    }

    @Override
    public boolean isBegun() {
        return stored != null && (stored.lastRow() > 0 || stored.finished());
    }

    @Override
    public boolean passOverDone(RowQueue queue, List<Field> input, OutputFields output, Worker worker)
            throws IOException {
        steps = Digest.of(JsonText.of(List.of(Field.names(input), job.range().from(), job.keys())));
        shape = output;
        CheckpointTable.Entry entry = stored;
        Map<?, ?> outputs = entry == null ? Map.of() : (Map<?, ?>) requireNonNull(JsonText.parse(entry.outputs()));
        if (entry != null && isBegun()) {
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
            worker.note("Checkpoint " + name + ": going on after row " + entry.lastRow() + ".");
        }
        resumeFiles(outputs, entry != null && entry.lastRow() > 0);
        if (outputs.get("fields") instanceof List<?> fields && entry != null && entry.lastRow() > 0) {
            shape.settle(fields.stream().map(String::valueOf).toList());
        }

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
            row.lines().forEach(line -> done.add(content(line)));
        }

        totals.committedThrough = Math.max(entry.lastRow(), totals.committedThrough);
        totals.rejectedEarlier = entry.rejected();
        return done.hex().equals(entry.rows());
    }

    private static @Nullable Object[] content(Input row) {
        return row.raw() == null ? row.values() : new Object[] {row.raw()};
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
        if (before == null) {
            stored = new CheckpointTable.Entry(steps, 0, done.hex(), 0, false, outputs());
            table.insert(stored);
        } else {
            stored = new CheckpointTable.Entry(
                    steps, before.lastRow(), before.rows(), before.rejected(), false, outputs());
            update(before, stored);
        }
    }

    private String outputs() throws IOException {
        Map<String, Object> outputs = new LinkedHashMap<>();
        if (pooled) {
            outputs.put("pulse", pulses++);
        }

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
        return JsonText.of(outputs);
    }

    /** Comes after the sinks, whose new ends it stores. */
    @Override
    public void prepare(UnitOfWork unit) throws IOException, SQLException {
        CheckpointTable.Entry before = requireNonNull(stored);
        preparedDigest = done.copy();
        unit.inputs()
                .flatMap(row -> row.lines().stream())
                .map(Checkpoint::content)
                .forEachOrdered(preparedDigest::add);
        prepared = new CheckpointTable.Entry(
                steps,
                unit.isEmpty() ? before.lastRow() : unit.lastRow(),
                preparedDigest.hex(),
                before.rejected() + unit.rejects.size(),
                unit.last,
                outputs());
        update(before, prepared);
    }

    private void update(CheckpointTable.Entry before, CheckpointTable.Entry after) throws IOException, SQLException {
        if (!table.update(before, after)) {
            throw new IOException("something else has changed or removed checkpoint " + name);
        }
    }

    @Override
    public void committed() {
        stored = prepared;
        done = preparedDigest;
    }

    @Override
    public void undone() {
        prepared = null;
    }
}
