package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Hooks;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.progress.tables.OwnTable;
import io.github.callpipe.internal.progress.tables.OwnTables;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Records progress as one key for a whole run, which is stored with the run's output in the table
 * {@code callpipe_request}.
 */
public final class RequestKey implements Progress, Participant {
    public static final int MAX_LENGTH = 255;

    /**
     * This format version marks a request whose after-loop hook has yet to run. An earlier release refuses this
     * version, and so does not replay the request as a success.
     */
    private static final int UNFINISHED = 3;

    private static final Duration LIFE = Duration.ofHours(24);
    private static final Duration WAIT = Duration.ofSeconds(10);

    /** One in this many runs deletes all expired keys. */
    private static final int SWEEP = 500;

    private static final AtomicLong RUNS = new AtomicLong();

    private record Entry(int version, String request, String format, String answer) {}

    private final Link link;
    private final String table;
    private final String key;
    private final String request;
    private final Sink.@Nullable Replayable output;
    private boolean recorded;
    private boolean hasAfterLoop;

    /**
     * Is true if the key is stored as unfinished. The next field says whether it will be once the open transaction
     * commits.
     */
    private boolean unfinished;

    private boolean preparedUnfinished;

    /** Waits for any run with the same key that is still in progress. */
    public RequestKey(JobConnection connection, String key, String request, Sink.@Nullable Replayable output)
            throws SQLException {
        this.link = connection.link();
        OwnTable found = new OwnTables(connection).ensure(OwnTable.Kind.REQUEST, Setting.IDEMPOTENCY_KEY);
        this.key = Digest.of(found.stored(key));
        this.request = Digest.of(request);
        this.output = output;
        this.table = found.fullName();
        if (!connection.lock(table + "/" + this.key, WAIT)) {
            throw Problem.of(
                    CallpipeException.Code.PROGRESS_IN_USE,
                    "A request with this ",
                    Setting.IDEMPOTENCY_KEY,
                    " is still running. Send this one again later.");
        }
        if (RUNS.getAndIncrement() % SWEEP == 0) {
            link.update("DELETE FROM " + table + " WHERE expires < ?", link.clock().epochMillis());
        }
    }

    private List<Entry> find() throws SQLException {
        return link.query(
                "SELECT format_version, request_digest, answer_format, answer FROM " + table + " WHERE key_digest = ?",
                row -> new Entry(
                        row.getInt(1), row.getString(2), row.getString(3), requireNonNullElse(row.getString(4), "")),
                key);
    }

    /** If the request has been done before, the stored output is replayed. */
    @Override
    public boolean read(RunTotals totals) throws SQLException {
        link.update("DELETE FROM " + table + " WHERE key_digest = ? AND expires < ?", key, link.clock().epochMillis());
        for (Entry entry : find()) {
            unfinished = entry.version() == UNFINISHED;
            if ((entry.version() != OwnTable.FORMAT_VERSION && !unfinished)
                    || !entry.request().equals(request)) {
                throw Problem.of(
                        CallpipeException.Code.PROGRESS_MISMATCH,
                        "This ",
                        Setting.IDEMPOTENCY_KEY,
                        " was used for another request. Nothing was run.");
            }
            if (output != null) {
                output.replay(new Sink.Replayable.Content(
                        entry.format(), Base64.getDecoder().decode(entry.answer())));
            }
            recorded = true;
            totals.replayed = true;
        }
        return !totals.replayed;
    }

    /**
     * Runs the after-loop hook if an earlier request with the same key has not run it. Call this after {@link #read}.
     */
    public void seeToAfterLoop(Hooks hooks) throws SQLException {
        hasAfterLoop = hooks.has(Hook.AFTER_LOOP);
        if (unfinished) {
            hooks.runAndCommit(Hook.AFTER_OPEN);
            hooks.runAndCommitWith(Hook.AFTER_LOOP, this::finish);
        }
    }

    /**
     * The first commit records the key even if it has no rows, since its hooks are work too. The last commit contains
     * the work of the after-loop hook.
     */
    @Override
    public void prepare(UnitOfWork unit) throws IOException {
        preparedUnfinished = hasAfterLoop && !unit.last;
        try {
            if (!recorded) {
                insert();
            } else if (unfinished && unit.last) {
                finish();
            }
        } catch (SQLException e) {
            // No row caused this failure, so the calls must not be repeated to look for a faulty row.
            throw new IOException("its key cannot be recorded: " + Words.cause(e), e);
        }
    }

    private void insert() throws IOException, SQLException {
        Sink.Replayable.Content content =
                output == null ? new Sink.Replayable.Content("none", new byte[0]) : output.content();
        link.update(
                "INSERT INTO " + table
                        + " (key_digest, format_version, request_digest, expires, answer_format, answer) VALUES (?, ?, ?, ?, ?, ?)",
                key,
                preparedUnfinished ? UNFINISHED : OwnTable.FORMAT_VERSION,
                request,
                link.clock().epochMillis() + LIFE.toMillis(),
                content.format(),
                Base64.getEncoder().encodeToString(content.bytes()));
    }

    /** If the database has no locks, a concurrent run with the same key may have run the hook in the meantime. */
    private void finish() throws SQLException {
        String sql = "UPDATE " + table + " SET format_version = ? WHERE key_digest = ? AND format_version = ?";
        if (link.update(sql, OwnTable.FORMAT_VERSION, key, UNFINISHED) == 0) {
            throw new SQLException("another request with this key has run hook after-loop meanwhile");
        }
    }

    @Override
    public void committed() {
        unfinished = preparedUnfinished;
        recorded = true;
    }

    @Override
    public List<Participant> begin(List<SinkWriter> writers, RowProgram program) {
        return List.of(this);
    }

    /** If the database has no locks, a concurrent run with the same key may have committed first. */
    @Override
    public boolean wasOvertaken() throws SQLException {
        return !recorded && !find().isEmpty();
    }
}
