package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.ResumableSink;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.step.Shape;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Records a run's progress in the transaction that makes it, and finds the place again after a crash. */
final class Checkpoint implements Participant {
    /** Long enough for a server to notice that the run which holds the name was killed. */
    private static final Duration WAIT = Duration.ofSeconds(5);

    /** Several times the interval of a waiting run's pulse. */
    private static final Duration STILL = Duration.ofSeconds(1);

    private final String name;
    private final boolean pooled;
    private long pulses;
    private final Job job;
    private final Observer observer;
    private String steps = "";
    private Shape shape = List::of;
    private final Map<String, ResumableSink> files = new LinkedHashMap<>();
    private final CheckpointTable table;

    private CheckpointTable.@Nullable Entry stored;
    private CheckpointTable.@Nullable Entry prepared;
    private Digest done = new Digest();
    private Digest preparedDigest = done;

    /** Takes the name. */
    Checkpoint(Job job, Session session, Ends ends, Observer observer) throws SQLException {
        this.name = requireNonNull(job.policy().checkpoint());
        this.job = job;
        this.observer = observer;
        if (session.isCallers()) {
            throw Problem.refused("A checkpoint needs to commit, so it cannot run inside the caller's transaction.");
        }
        for (Outlet outlet : Outlet.all(ends, List.of(), shape)) {
            if (outlet.sink() instanceof ResumableSink file) {
                files.put(outlet.role(), file);
            } else {
                throw Problem.refused("--checkpoint cannot write each row exactly once to "
                        + outlet.sink().name() + ", which cannot be cut back after a crash. Give --" + outlet.role()
                        + " a CSV or JSON Lines file.");
            }
        }
        this.table = new CheckpointTable(session, name);
        this.pooled = session.link().pooler() != null;
        if (!session.lock(table.identity(), WAIT) || (pooled && !staysStill(session))) {
            throw Problem.refused(
                    "Checkpoint " + name
                            + " is in use by another run. Wait for that run to end; if it is dead, end its connection on the server.");
        }
    }

    /** Behind a pooler a run holds the lock only during its transactions. Between them, its record shows that it lives. */
    private boolean staysStill(Session session) throws SQLException {
        CheckpointTable.Entry seen = table.read();
        for (int look = 0; seen != null && !seen.finished() && look < WAIT.dividedBy(STILL); look++) {
            new Stop().await(STILL);
            CheckpointTable.Entry before = seen;
            seen = session.lock(table.identity(), WAIT) ? table.read() : null;
            if (seen == null || seen.equals(before)) {
                return seen != null;
            }
        }
        return seen == null || seen.finished();
    }

    void read() throws SQLException {
        stored = job.policy().startOver() ? null : table.read();
    }

    @Override
    public boolean needsPulse() {
        return pooled && (isBegun() || !job.hooks().containsKey(Hook.BEFORE_LOOP));
    }

    /** Whether an earlier run has committed rows, or come to the end. */
    boolean isBegun() {
        return stored != null && (stored.lastRow() > 0 || stored.finished());
    }

    /**
     * Reads past the rows that are done. No output is touched.
     *
     * @return false if there is nothing to run
     */
    boolean resume(Feed feed, List<Field> input, Parts parts) throws IOException {
        steps = Digest.of(JsonText.of(List.of(Field.names(input), job.range().from(), job.keys())));
        shape = parts.step().shape();
        CheckpointTable.Entry entry = stored;
        Map<?, ?> outputs = entry == null ? Map.of() : (Map<?, ?>) requireNonNull(JsonText.parse(entry.outputs()));
        if (entry != null && isBegun()) {
            if (!entry.steps().equals(steps)) {
                throw changed("the steps, --from-row or the input's fields are not those of the run that it records");
            }
            boolean same = skipDone(feed, entry, parts);
            if (parts.stop().isRequested()) {
                return false;
            } else if (entry.finished()) {
                observer.note("Checkpoint " + name + " is finished, so nothing was run. "
                        + news(same, entry.lastRow(), feed.next()));
                return false;
            } else if (!same) {
                throw changed("the input's rows up to row " + entry.lastRow() + ", which are done, have changed");
            }
            observer.note("Checkpoint " + name + ": going on after row " + entry.lastRow() + ".");
        }
        resumeFiles(outputs, entry != null && entry.lastRow() > 0);
        if (outputs.get("fields") instanceof List<?> fields && entry != null && entry.lastRow() > 0) {
            shape.settle(fields.stream().map(String::valueOf).toList());
        }

        return true;
    }

    /** What has become of a finished run's input. */
    private static String news(boolean same, long lastRow, @Nullable Input added) {
        String again = "--start-over forgets it, and runs every row again.";
        if (!same) {
            return "Its input has changed: the rows up to row " + lastRow + " are not those that it ran"
                    + (added == null ? ". " : ", and row " + added.number() + " is the first past them. ") + again;
        }
        return added == null
                ? again
                : "Its input has grown: row " + added.number()
                        + " is the first new one. To run the new rows, add --from-row " + added.number()
                        + " --append, and give --checkpoint another name.";
    }

    /** @return whether those rows are as they were */
    private boolean skipDone(Feed feed, CheckpointTable.Entry entry, Parts parts) throws IOException {
        long number = 0;
        while (number < entry.lastRow()) {
            Input row = feed.next();
            if (row == null) {
                break;
            }
            number = row.number();
            done.add(row);
        }

        parts.tally().committedThrough = Math.max(entry.lastRow(), parts.tally().committedThrough);
        parts.tally().rejectedEarlier = entry.rejected();
        return done.hex().equals(entry.rows());
    }

    private void resumeFiles(Map<?, ?> outputs, boolean begun) throws IOException {
        for (String role : List.of("out", "rejects", "no-result-out")) {
            ResumableSink file = files.get(role);
            Map<?, ?> earlier = outputs.get(role) instanceof Map<?, ?> found ? found : Map.of();
            boolean same = file != null && file.identity().equals(earlier.get("file"));
            // Rejects may be added after a failure: no earlier row belongs in them.
            boolean mayDiffer = !begun || (earlier.isEmpty() && (file == null || role.equals("rejects")));
            if (!same && !mayDiffer) {
                throw changed("its --" + role + " was " + requireNonNullElse(earlier.get("file"), "not given"));
            }
            if (file != null) {
                file.resumeAt(same ? (String) earlier.get("end") : null);
            }
        }
    }

    private Problem changed(String what) {
        return Problem.refused("Cannot go on from checkpoint " + name + ": " + what
                + ". Put that back, or use --start-over to forget the checkpoint and run every row again.");
    }

    /** Records where the opened files end, before any row is added to them. */
    void begin() throws SQLException, IOException {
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
        for (Map.Entry<String, ResumableSink> file : files.entrySet()) {
            outputs.put(
                    file.getKey(),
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
    public void prepare(Unit unit) throws IOException, SQLException {
        CheckpointTable.Entry before = requireNonNull(stored);
        preparedDigest = done.copy();
        unit.inputs().forEachOrdered(preparedDigest::add);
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
