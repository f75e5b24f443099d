package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.job.InputRange;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.RerunMode;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.keys.ProcessedMarkTable;
import io.github.callpipe.internal.journal.local.LocalCheckpointRoot;
import io.github.callpipe.internal.journal.marks.FileMarks;
import io.github.callpipe.internal.journal.marks.KeyMarks;
import io.github.callpipe.internal.journal.marks.PositionMarks;
import io.github.callpipe.internal.journal.marks.ProgressMarks;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.journal.tables.CallpipeTables;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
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

    private RunWorker worker() {
        return request.worker();
    }

    private JobConnection connection() {
        return request.worker().connection();
    }

    /** Opens and locks the named checkpoint, without reading it yet. */
    public ProgressRecorder openNamed(String given) throws SQLException {
        CheckpointName name = CheckpointName.userSupplied(given);
        JobErrors.require(
                request.folder() == null
                        || !job().oncePer().isEmpty()
                        || job().range().equals(InputRange.ALL),
                "A ",
                Setting.CHECKPOINT,
                " over a folder knows where to resume, so it cannot be used with any of ",
                Setting.FROM_ROW,
                ", ",
                Setting.LIMIT,
                " and ",
                Setting.SKIP_ROWS,
                ".");
        return createTableCheckpoint(name);
    }

    /**
     * Opens and reads the unnamed checkpoint of a run over files.
     *
     * @param routineHints the hints about everything that the run does, or null if the run is known to write
     */
    public ProgressRecorder openUnnamed(@Nullable RoutineHints routineHints) throws SQLException {
        CheckpointRequest.RereadableInput files = requireNonNull(request.files());
        CheckpointName name = CheckpointName.of(job(), files.path());
        LocalCheckpointRoot local = new LocalCheckpointRoot(files.localFolder(), connection());
        if (local.hasCheckpoint(name.text())) {
            return read(createLocalCheckpoint(name, local));
        }
        // Writing rows twice to an append-only sink is as bad as making a call twice.
        if (routineHints != null
                && routineHints.has(RoutineHint.READS_ONLY)
                && request.sinks().values().stream().noneMatch(CheckpointOutputs::isAppendOnly)) {
            new RerunRules(name, request).refuseIfRetryRequested("wrote nothing, and so has left no record");
            String unwritten = connection().dialect().transactions().markerBeforeFirstWrite();
            return unwritten == null
                            || routineHints.has(RoutineHint.NO_SIDE_EFFECTS)
                            || job().policy().dryRun()
                    ? ProgressRecorder.NONE
                    : new UnexpectedWriteRecorder(local.root(), name, worker(), unwritten);
        } else if (worker().hooks().preventsDatabaseJournal()
                || (routineHints != null && routineHints.has(RoutineHint.PREVENTS_JOURNAL_WRITE))) {
            return read(createLocalCheckpoint(name, local));
        }
        try {
            return read(createTableCheckpoint(name));
        } catch (SQLException | CallpipeException e) {
            if (!meansTablesUnavailable(e)) {
                throw e;
            }
            connection().unlock();
            return read(createLocalCheckpoint(name, local));
        }
    }

    private ProgressRecorder read(Checkpoint checkpoint) throws SQLException {
        try {
            checkpoint.read(worker().totals());
            return checkpoint;
        } catch (SQLException | RuntimeException e) {
            checkpoint.close();
            throw e;
        }
    }

    /** A transient error must not count as missing tables, since the tables could hold the record of the last run. */
    private boolean meansTablesUnavailable(Exception error) {
        if (!((error instanceof CallpipeException ? error.getCause() : error) instanceof SQLException cause)) {
            return false;
        }
        TransactionSupport rules = connection().dialect().transactions();
        Failure failure = rules.toFailure(cause);
        return !connection().link().isBroken(failure)
                && rules.classify(failure) == TransactionSupport.FailureCause.CAUSED_BY_ROW
                && (!rules.isJobWideError(failure) || rules.isReadOnlyError(failure));
    }

    private Checkpoint createLocalCheckpoint(CheckpointName name, LocalCheckpointRoot local) throws SQLException {
        ProgressMarks progressMarks = new PositionMarks(name, job(), worker());
        try {
            return new Checkpoint(
                    request,
                    name,
                    files(name),
                    progressMarks,
                    new LocalCheckpointStore(
                            local, name, job(), progressMarks, request.worker().clock()),
                    RunLog.none(connection()));
        } catch (IOException e) {
            throw local.unusableError(e);
        }
    }

    private CheckpointOutputs files(CheckpointName name) {
        return new CheckpointOutputs(name, job().policy().dryRun() ? Map.of() : request.sinks());
    }

    private Checkpoint createTableCheckpoint(CheckpointName name) throws SQLException {
        CheckpointOutputs files = files(name);
        CallpipeTables tables = new CallpipeTables(connection());
        if (job().policy().dryRun()) {
            ProgressMarks progressMarks = marks(
                    name,
                    () -> requireNonNullElse(
                            tables.find(CallpipeTable.CallpipeTableKind.MARK),
                            new CallpipeTable(CallpipeTable.CallpipeTableKind.MARK.tableName(), "")));
            return new Checkpoint(
                    request,
                    name,
                    files,
                    progressMarks,
                    new DryRunStore(connection(), tables, name),
                    RunLog.none(connection()));
        }
        CallpipeTable checkpoints = tables.findOrCreate(CallpipeTable.CallpipeTableKind.CHECKPOINT, Setting.CHECKPOINT);
        CallpipeTable journal = tables.findOrCreate(CallpipeTable.CallpipeTableKind.JOURNAL, Setting.CHECKPOINT);
        ProgressMarks progressMarks =
                marks(name, () -> tables.findOrCreate(CallpipeTable.CallpipeTableKind.MARK, Setting.CHECKPOINT));
        TableCheckpointStore store = new TableCheckpointStore(worker(), name, checkpoints, journal, progressMarks);
        RunLog log = name.isUserSupplied()
                ? RunLog.begin(connection(), tables, name.text(), worker().listener()::note)
                : RunLog.none(connection());
        tables.reportCreatedTables(worker().listener()::note);
        return new Checkpoint(request, name, files, progressMarks, store, log);
    }

    private ProgressMarks marks(CheckpointName name, TrackedConnection.SqlSupplier<CallpipeTable> markTable)
            throws SQLException {
        MultiFileSource folder = request.folder();
        if (!job().oncePer().isEmpty()) {
            return new KeyMarks(job(), ProcessedMarkTable.of(markTable.run(), connection(), name.text()), worker());
        } else if (folder != null && name.isUserSupplied()) {
            return new FileMarks(
                    name,
                    ProcessedMarkTable.of(markTable.run(), connection(), name.text()),
                    folder,
                    worker(),
                    job().policy().rerun() == RerunMode.RETRY_REJECTS);
        }
        return new PositionMarks(name, job(), worker());
    }
}
