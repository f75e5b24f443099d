package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.job.Rerun;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.keys.MarkTable;
import io.github.callpipe.internal.progress.local.LocalRecords;
import io.github.callpipe.internal.progress.marks.FileMarks;
import io.github.callpipe.internal.progress.marks.KeyMarks;
import io.github.callpipe.internal.progress.marks.Marks;
import io.github.callpipe.internal.progress.marks.PositionMarks;
import io.github.callpipe.internal.progress.tables.OwnTable;
import io.github.callpipe.internal.progress.tables.OwnTables;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Opens a run's checkpoint. The checkpoint is stored in the database's tables if possible. An unnamed checkpoint falls
 * back to files on this machine.
 */
public record CheckpointOpener(CheckpointRequest request) {
    private JobSpec job() {
        return request.job();
    }

    private Worker worker() {
        return request.worker();
    }

    private JobConnection connection() {
        return request.worker().connection();
    }

    /** Opens and locks the named checkpoint, without reading it yet. */
    public Progress withName(String given) throws SQLException {
        CheckpointName name = CheckpointName.given(given);
        Problem.require(
                request.folder() == null
                        || !job().oncePer().isEmpty()
                        || job().range().equals(Range.ALL),
                "A ",
                Setting.CHECKPOINT,
                " over a folder knows where to resume, so it cannot be used with any of ",
                Setting.FROM_ROW,
                ", ",
                Setting.LIMIT,
                " and ",
                Setting.SKIP_ROWS,
                ".");
        return inTables(name);
    }

    /**
     * Opens and reads the unnamed checkpoint of a run over files.
     *
     * @param hints the hints about everything that the run does, or null if the run is known to write
     */
    public Progress withoutName(@Nullable Hints hints) throws SQLException {
        CheckpointRequest.InputFiles files = requireNonNull(request.files());
        CheckpointName name = CheckpointName.of(job(), files.path());
        LocalRecords local = new LocalRecords(files.localFolder(), connection());
        if (local.has(name.text())) {
            return read(onThisMachine(name, local));
        }
        // Writing rows twice to an append-only sink is as bad as making a call twice.
        if (hints != null
                && hints.has(Hint.READS_ONLY)
                && request.sinks().values().stream().noneMatch(OutputFiles::isOnlyAddedTo)) {
            new RerunRules(name, request).refuseRetry("wrote nothing, and so has left no record");
            String unwritten = connection().dialect().transactions().markOfNoWrite();
            return unwritten == null
                            || hints.has(Hint.FREE_OF_EFFECTS)
                            || job().policy().dryRun()
                    ? Progress.NONE
                    : new WriteWatch(local.root(), name, worker(), unwritten);
        } else if (worker().hooks().barJournal() || (hints != null && hints.has(Hint.BARS_JOURNAL))) {
            return read(onThisMachine(name, local));
        }
        try {
            return read(inTables(name));
        } catch (SQLException | CallpipeException e) {
            if (!meansNoTables(e)) {
                throw e;
            }
            connection().unlock();
            return read(onThisMachine(name, local));
        }
    }

    private Progress read(Checkpoint checkpoint) throws SQLException {
        try {
            checkpoint.read(worker().totals());
            return checkpoint;
        } catch (SQLException | RuntimeException e) {
            checkpoint.close();
            throw e;
        }
    }

    /** A transient error must not count as missing tables, since the tables could hold the record of the last run. */
    private boolean meansNoTables(Exception error) {
        if (!((error instanceof CallpipeException ? error.getCause() : error) instanceof SQLException cause)) {
            return false;
        }
        Transactions rules = connection().dialect().transactions();
        Failure failure = rules.failure(cause);
        return !connection().link().isBroken(failure)
                && rules.fault(failure) == Transactions.Fault.OF_ROW
                && (!rules.isOfJob(failure) || rules.isReadOnly(failure));
    }

    private Checkpoint onThisMachine(CheckpointName name, LocalRecords local) throws SQLException {
        Marks marks = new PositionMarks(name, job(), worker());
        try {
            return new Checkpoint(
                    request,
                    name,
                    files(name),
                    marks,
                    new LocalStore(local, name, job(), marks, request.worker().clock()),
                    RunLog.none(connection()));
        } catch (IOException e) {
            throw local.unusable(e);
        }
    }

    private OutputFiles files(CheckpointName name) {
        return new OutputFiles(name, job().policy().dryRun() ? Map.of() : request.sinks());
    }

    private Checkpoint inTables(CheckpointName name) throws SQLException {
        OutputFiles files = files(name);
        OwnTables tables = new OwnTables(connection());
        if (job().policy().dryRun()) {
            Marks marks = marks(
                    name,
                    () -> requireNonNullElse(
                            tables.find(OwnTable.Kind.MARK), new OwnTable(OwnTable.Kind.MARK.tableName(), "")));
            return new Checkpoint(
                    request,
                    name,
                    files,
                    marks,
                    new DryRunStore(connection(), tables, name),
                    RunLog.none(connection()));
        }
        OwnTable checkpoints = tables.ensure(OwnTable.Kind.CHECKPOINT, Setting.CHECKPOINT);
        OwnTable journal = tables.ensure(OwnTable.Kind.JOURNAL, Setting.CHECKPOINT);
        Marks marks = marks(name, () -> tables.ensure(OwnTable.Kind.MARK, Setting.CHECKPOINT));
        TableStore store = new TableStore(worker(), name, checkpoints, journal, marks);
        RunLog log = name.isGiven()
                ? RunLog.begin(connection(), tables, name.text(), worker().listener()::note)
                : RunLog.none(connection());
        tables.announce(worker().listener()::note);
        return new Checkpoint(request, name, files, marks, store, log);
    }

    private Marks marks(CheckpointName name, Link.Exchange<OwnTable> markTable) throws SQLException {
        SeveralSources folder = request.folder();
        if (!job().oncePer().isEmpty()) {
            return new KeyMarks(job(), MarkTable.of(markTable.run(), connection(), name.text()), worker());
        } else if (folder != null && name.isGiven()) {
            return new FileMarks(
                    name,
                    MarkTable.of(markTable.run(), connection(), name.text()),
                    folder,
                    worker(),
                    job().policy().rerun() == Rerun.RETRY_REJECTS);
        }
        return new PositionMarks(name, job(), worker());
    }
}
