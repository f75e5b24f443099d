package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.HookRunner;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.journal.tables.CallpipeTables;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.spool.RowDigest;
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
public final class RequestKeyProgress implements ProgressRecorder, CommitParticipant {
    public static final int MAX_LENGTH = 255;

    /**
     * This format version marks a request whose after-loop hook has yet to run. An earlier release refuses this
     * version, and so does not replay the request as a success.
     */
    private static final int UNFINISHED_FORMAT_VERSION = 3;

    private static final Duration TIME_TO_LIVE = Duration.ofHours(24);
    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(10);

    /** One in this many runs deletes all expired keys. */
    private static final int RUNS_PER_CLEANUP = 500;

    private static final AtomicLong RUNS = new AtomicLong();

    private record StoredRequest(int version, String request, String format, String answer) {}

    private final TrackedConnection link;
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
    public RequestKeyProgress(JobConnection connection, String key, String request, Sink.@Nullable Replayable output)
            throws SQLException {
        this.link = connection.link();
        CallpipeTable found = new CallpipeTables(connection)
                .findOrCreate(CallpipeTable.CallpipeTableKind.REQUEST, Setting.IDEMPOTENCY_KEY);
        this.key = RowDigest.sha256Hex(found.toStoredName(key));
        this.request = RowDigest.sha256Hex(request);
        this.output = output;
        this.table = found.fullName();
        if (!connection.lock(table + "/" + this.key, LOCK_TIMEOUT)) {
            throw JobErrors.of(
                    CallpipeException.Code.PROGRESS_IN_USE,
                    "A request with this ",
                    Setting.IDEMPOTENCY_KEY,
                    " is still running. Send this one again later.");
        }
        if (RUNS.getAndIncrement() % RUNS_PER_CLEANUP == 0) {
            link.update(
                    "DELETE FROM " + table + " WHERE expires < ?", link.clock().epochMillis());
        }
    }

    private List<StoredRequest> find() throws SQLException {
        return link.query(
                "SELECT format_version, request_digest, answer_format, answer FROM " + table + " WHERE key_digest = ?",
                row -> new StoredRequest(
                        row.getInt(1), row.getString(2), row.getString(3), requireNonNullElse(row.getString(4), "")),
                key);
    }

    /** If the request has been done before, the stored output is replayed. */
    @Override
    public boolean read(RunTotals totals) throws SQLException {
        link.update(
                "DELETE FROM " + table + " WHERE key_digest = ? AND expires < ?",
                key,
                link.clock().epochMillis());
        for (StoredRequest storedRequest : find()) {
            unfinished = storedRequest.version() == UNFINISHED_FORMAT_VERSION;
            if ((storedRequest.version() != CallpipeTable.FORMAT_VERSION && !unfinished)
                    || !storedRequest.request().equals(request)) {
                throw JobErrors.of(
                        CallpipeException.Code.PROGRESS_MISMATCH,
                        "This ",
                        Setting.IDEMPOTENCY_KEY,
                        " was used for another request. Nothing was run.");
            }
            if (output != null) {
                output.replay(new Sink.Replayable.Content(
                        storedRequest.format(), Base64.getDecoder().decode(storedRequest.answer())));
            }
            recorded = true;
            totals.replayed = true;
        }
        return !totals.replayed;
    }

    /**
     * Runs the after-loop hook if an earlier request with the same key has not run it. Call this after {@link #read}.
     */
    public void runPendingAfterLoopHook(HookRunner hookRunner) throws SQLException {
        hasAfterLoop = hookRunner.has(Hook.AFTER_LOOP);
        if (unfinished) {
            hookRunner.runAndCommit(Hook.AFTER_OPEN);
            hookRunner.runAndCommitWith(Hook.AFTER_LOOP, this::markFinished);
        }
    }

    /**
     * The first commit records the key even if it has no rows, since its hooks are work too. The last commit contains
     * the work of the after-loop hook.
     */
    @Override
    public void prepare(UnitOfWork unit) throws IOException {
        preparedUnfinished = hasAfterLoop && !unit.isFinal;
        try {
            if (!recorded) {
                insert();
            } else if (unfinished && unit.isFinal) {
                markFinished();
            }
        } catch (SQLException e) {
            // No row caused this failure, so the calls must not be repeated to look for a faulty row.
            throw new IOException("its key cannot be recorded: " + Words.messageOf(e), e);
        }
    }

    private void insert() throws IOException, SQLException {
        Sink.Replayable.Content content =
                output == null ? new Sink.Replayable.Content("none", new byte[0]) : output.content();
        link.update(
                "INSERT INTO " + table
                        + " (key_digest, format_version, request_digest, expires, answer_format, answer) VALUES (?, ?, ?, ?, ?, ?)",
                key,
                preparedUnfinished ? UNFINISHED_FORMAT_VERSION : CallpipeTable.FORMAT_VERSION,
                request,
                link.clock().epochMillis() + TIME_TO_LIVE.toMillis(),
                content.format(),
                Base64.getEncoder().encodeToString(content.bytes()));
    }

    /** If the database has no locks, a concurrent run with the same key may have run the hook in the meantime. */
    private void markFinished() throws SQLException {
        String sql = "UPDATE " + table + " SET format_version = ? WHERE key_digest = ? AND format_version = ?";
        if (link.update(sql, CallpipeTable.FORMAT_VERSION, key, UNFINISHED_FORMAT_VERSION) == 0) {
            throw new SQLException("another request with this key has run hook after-loop meanwhile");
        }
    }

    @Override
    public void afterCommit() {
        unfinished = preparedUnfinished;
        recorded = true;
    }

    @Override
    public List<CommitParticipant> begin(List<SinkWriter> writers, RowProgram program) {
        return List.of(this);
    }

    /** If the database has no locks, a concurrent run with the same key may have committed first. */
    @Override
    public boolean wasOvertaken() throws SQLException {
        return !recorded && !find().isEmpty();
    }
}
