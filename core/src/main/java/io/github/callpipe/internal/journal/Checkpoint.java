package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Checkpoints;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.KnownOutcomes;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.account.RunHistory;
import io.github.callpipe.internal.engine.parallel.ParallelProgress;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.job.InputRange;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.RerunMode;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.CheckpointName;
import io.github.callpipe.internal.journal.entry.CheckpointRowLists;
import io.github.callpipe.internal.journal.entry.EarlierRun;
import io.github.callpipe.internal.journal.entry.RecoveredRows;
import io.github.callpipe.internal.journal.entry.SeriesState;
import io.github.callpipe.internal.journal.entry.StoredAccount;
import io.github.callpipe.internal.journal.keys.PlannedInput;
import io.github.callpipe.internal.journal.marks.FileMarks;
import io.github.callpipe.internal.journal.marks.NewFileCheck;
import io.github.callpipe.internal.journal.marks.ProgressMarks;
import io.github.callpipe.internal.journal.marks.ResumeChecks;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records progress that a later run can resume. Its {@link ProgressMarks} identify the rows that the outputs contain, and its
 * {@link CheckpointStore} stores them together with a journal of the later rows. After a crash, the outputs are brought
 * up to date from the journal. A checkpoint that identifies rows by file or by key is a series, which never finishes
 * (see {@link SeriesState}).
 */
final class Checkpoint implements ProgressRecorder {
    private final CheckpointRequest request;
    private final JobSpec job;
    private final RunWorker runWorker;
    private final CheckpointName name;
    private final ProgressMarks progressMarks;
    private final CheckpointStore store;
    private final RunLog log;
    private final CheckpointOutputs files;
    private final KnownOutcomes known = new KnownOutcomes();

    /** Holds a digest of the before-loop hook, or null if there is no such hook. */
    private final @Nullable String beforeLoopDigest;

    private EarlierRun earlier = EarlierRun.none();
    private boolean hasReadEarlierRun;
    private final ContinuedRuns continued;
    private @Nullable ResumeState resumeState;
    private @Nullable OutputTracker outputs;

    /** Is true if the run turned out to repeat an earlier run that has finished. */
    private boolean isRepeat;

    private boolean hasEndedEarly;

    /** Is true after an early end if work may be committed that the checkpoint's own entry does not record. */
    private boolean mayHaveUnrecordedWork;

    private boolean isResumable = true;

    /** The state that {@link #skipCompletedRows} leaves for {@link #begin}. */
    private record ResumeState(
            RecoveredRows recovered,
            CheckpointEntryFactory format,
            UnitOfWork.UnitOptions form,
            ProgressMarks.@Nullable WrittenProgress reach) {}

    Checkpoint(
            CheckpointRequest request,
            CheckpointName name,
            CheckpointOutputs files,
            ProgressMarks progressMarks,
            CheckpointStore store,
            RunLog log) {
        this.request = request;
        this.job = request.job();
        this.runWorker = request.worker();
        this.name = name;
        this.files = files;
        this.progressMarks = progressMarks;
        this.store = store;
        this.log = log;
        this.continued = new ContinuedRuns(job.range());
        this.beforeLoopDigest = Optional.ofNullable(job.hooks().get(Hook.BEFORE_LOOP))
                .map(RowDigest::sha256Hex)
                .orElse(null);
    }

    @Override
    public boolean read(RunTotals totals) throws SQLException {
        store.takeOver();
        if (job.policy().rerun() == RerunMode.START_OVER) {
            if (name.mayBeContinuation()) {
                continued.findAlreadyContinued(store);
            }
            recordOrigin(totals.history);
            return true;
        }
        earlier = store.read(progressMarks.order());
        if (!new RerunRules(name, request).shouldResume(earlier)) {
            earlier.close();
            earlier = EarlierRun.none();
        }
        if (name.mayBeContinuation()) {
            continued.find(store, files.appendOnlyOutput().isEmpty());
        }
        hasReadEarlierRun = true;
        recordOrigin(totals.history);
        return true;
    }

    /** Each run of a series starts a job of its own, unless the run before it did not finish. */
    private void recordOrigin(RunHistory history) {
        CheckpointEntry entry = earlier.entry();
        Checkpoints.Purpose purpose = Checkpoints.Purpose.START;
        if (entry != null && job.policy().rerun() == RerunMode.RETRY_REJECTS) {
            purpose = Checkpoints.Purpose.RETRY_REJECTS;
        } else if (entry != null && entry.phase() != SeriesState.SeriesPhase.ENDED) {
            purpose = Checkpoints.Purpose.RESUME;
        }
        StoredAccount stored = purpose == Checkpoints.Purpose.START ? null : StoredAccount.of(entry);
        history.follow(stored == null ? List.of() : stored.runs(), purpose, log.number());
        log.recordOrigin(history.current().origin(), runWorker.listener()::note);
    }

    @Override
    public boolean mayHaveEarlierRows() {
        return job.policy().rerun() != RerunMode.START_OVER && (!hasReadEarlierRun || earlier.hasRows());
    }

    @Override
    public List<String> earlierFieldNames() {
        CheckpointEntry entry = earlier.entry();
        return progressMarks.isSeries() && entry != null && entry.series() != null
                ? entry.series().inputFieldNames()
                : List.of();
    }

    @Override
    public boolean isBeforeLoopDone() {
        CheckpointEntry entry = earlier.entry();
        if (entry == null) {
            return false;
        }
        boolean hasRunHook = beforeLoopDigest != null
                && entry.phase() != SeriesState.SeriesPhase.ENDED
                && beforeLoopDigest.equals(entry.detail(CheckpointEntry.BEFORE_LOOP_DIGEST));
        return hasRunHook
                || (entry.series() == null
                        ? earlier.hasRows()
                        : earlier.backlog().hasRows() || entry.phase() == SeriesState.SeriesPhase.WORKING);
    }

    @Override
    public KnownOutcomes knownOutcomes() {
        return known;
    }

    @Override
    public boolean needsRowOutcomes() {
        return true;
    }

    @Override
    public boolean commitsAtomicallyWithRows() {
        return store.commitsAtomicallyWithRows();
    }

    @Override
    public boolean skipCompletedRows(
            RowQueue queue, PlannedInput input, RowProgram program, UnitOfWork.UnitOptions form)
            throws IOException, SQLException {
        List<String> names = Field.names(input.fields());
        String steps = RowDigest.sha256Hex(JsonText.of(
                Stream.concat(progressMarks.identityParts(input.fields()).stream(), Stream.of(job.toJobKeys()))
                        .toList()));
        CheckpointEntry entry = earlier.entry();
        if (entry != null && earlier.hasRows()) {
            resumeChecks().checkSteps(entry, steps);
            resumeChecks().checkFieldsOfCopy(entry, names);
            boolean mayHaveOtherFields = entry.series() != null
                    && hasCleanFileEnds(entry)
                    && !earlier.kept().hasCopies();
            if (entry.detail("fields") instanceof List<?> fields
                    && (entry.lastRow() > 0 || entry.series() == null)
                    && !mayHaveOtherFields) {
                program.outputFields()
                        .settle(fields.stream().map(String::valueOf).toList());
            }
        }
        RecoveredRows recoveredRows = new RecoveredRows(form, known, program, names, runWorker);
        ProgressMarks.WrittenProgress writtenProgress =
                progressMarks.skipCompletedRows(queue, input, earlier, recoveredRows);
        resumeState = new ResumeState(
                recoveredRows,
                new CheckpointEntryFactory(
                        progressMarks,
                        steps,
                        names,
                        beforeLoopDigest,
                        runWorker.totals().history.all()),
                form,
                writtenProgress);
        if (writtenProgress == null) {
            isRepeat = !runWorker.stop().isRequested();
            return false;
        }
        files.appendOnlyOutput().ifPresent(output -> resumeChecks().refuseRowsThatMayBeWritten(recoveredRows, output));
        MultiFileSource folder = request.folder();
        if (folder != null
                && !(progressMarks instanceof FileMarks)
                && job.range().equals(InputRange.ALL)) {
            new NewFileCheck(folder, runWorker.stop(), !job.oncePer().isEmpty()).checkAll();
        }
        if (entry == null || job.policy().dryRun()) {
            files.begin(!continued.isEmpty());
        } else {
            files.resume(entry, earlier.hasRows(), hasCleanFileEnds(entry), progressMarks.replacesRejects());
        }
        return true;
    }

    private ResumeChecks resumeChecks() {
        return new ResumeChecks(name, job, progressMarks, earlier, runWorker.totals());
    }

    /** Returns whether the last run left nothing in the files beyond their recorded ends. */
    private static boolean hasCleanFileEnds(CheckpointEntry entry) {
        return entry.finished()
                || entry.phase() == SeriesState.SeriesPhase.ENDED
                || (entry.series() != null && entry.detail(CheckpointEntry.FILE_ENDS_CLEAN) != null);
    }

    @Override
    public void replayEarlierOutput(List<SinkWriter> writers) throws SQLException, IOException, RunAbortedException {
        if (isRepeat && earlier.kept().hasCopies() && !job.policy().dryRun()) {
            List<SinkWriter> rewritten = writers.stream()
                    .filter(writer -> writer.sink().isRewritten() && hasCopyFor(writer))
                    .toList();
            for (SinkWriter writer : rewritten) {
                writer.open();
                writer.begin();
            }
            writeCopies(rewritten);
        }
    }

    private boolean hasCopyFor(SinkWriter writer) {
        return request.sinks().entrySet().stream()
                .anyMatch(sink -> sink.getValue() == writer.sink()
                        && CheckpointOutputs.hasCopy(requireNonNull(earlier.entry()), sink.getKey(), writer.sink()));
    }

    /** Writes the rows that earlier runs have stored as copies to the sinks. */
    private void writeCopies(List<SinkWriter> writers) throws SQLException, RunAbortedException {
        try (UnitOfWork copies = new UnitOfWork(requireNonNull(resumeState).form())) {
            for (CheckpointRowLists.RowListKind copy : CheckpointRowLists.RowListKind.COPIES) {
                earlier.kept().read(copy, CheckpointOutputs.rowsFor(copy, copies)::add);
            }
            copies.setRowRange(1, Math.max(1, runWorker.totals().committedThrough));
            SinkWriter.writeCommitted(copies, writers);
        }
    }

    @Override
    public List<CommitParticipant> begin(List<SinkWriter> writers, RowProgram program)
            throws SQLException, IOException, RunAbortedException {
        ResumeState from = requireNonNull(resumeState);
        CheckpointRowLists kept = earlier.kept();
        if (progressMarks.replacesRejects()) {
            kept.clear(CheckpointRowLists.RowListKind.REJECTS);
        }
        OutputTracker tracker = new OutputTracker(
                files,
                progressMarks,
                kept,
                program.outputFields(),
                writers,
                runWorker.totals().tally,
                requireNonNull(from.reach()));
        if (!job.policy().dryRun()) {
            writeCopies(writers);
            CheckpointRowLists.RowListKind.COPIES.stream()
                    .filter(copy -> !files.requiredCopies().contains(copy))
                    .forEach(kept::clear);
            tracker.writeRecovered(from.recovered().leadingRows());
        }
        if (!earlier.inDoubt().isEmpty()) {
            throw resumeChecks()
                    .rowsInDoubtError(OutputTracker.rowNumbers(from.recovered().leadingRows()));
        }
        from.recovered().close();
        if (job.policy().dryRun()) {
            return List.of();
        }
        outputs = tracker;
        List<CommitParticipant> participants = new ArrayList<>(List.of(tracker));
        participants.addAll(store.begin(new CheckpointStore.RunStart(
                earlier,
                tracker,
                from.format(),
                known,
                from.recovered().lastPassThroughRow(),
                continued.markedAsContinued(),
                files.hasOutput(),
                program)));
        return participants;
    }

    @Override
    public void afterStartCommitted() throws IOException {
        store.afterStartCommitted();
    }

    @Override
    public ParallelProgress shareAmongConnections(int connections) throws SQLException {
        return store.shareAmongConnections(connections);
    }

    @Override
    public void afterRefusedColumns() {
        if (progressMarks.isSeries() && earlier.hasRows()) {
            // The refusal asks the user to move the file away, so the next run must accept that the file is gone.
            runBestEffort(this::markFileEndsClean);
        }
    }

    @Override
    public void afterEarlyEnd(RunAbortedException end) {
        boolean keptWorkUnseen = end.code() == CallpipeException.Code.CANNOT_UNDO
                && (end.hasUnknownOutcome() || !job.policy().commit().keepsEarlierRows());
        RowNumberSet inDoubt = !store.commitsAtomicallyWithRows() || (keptWorkUnseen && !progressMarks.isSeries())
                ? end.rowsInDoubt()
                : RowNumberSet.NONE;
        // If a resumed run can take the output back, the rows that wait for their columns are written only after the
        // checkpoint's last advance. That run then lets them wait again.
        if (progressMarks.isSeries() || !files.canTakeOutputBack()) {
            endColumnWait(end);
        }
        boolean isMoved = store.afterEarlyEnd(inDoubt);
        if (outputs != null) {
            writeUnreachedRows(outputs, end);
        }
        endColumnWait(end);
        boolean isInOrder = isMoved && runWorker.totals().laterCommittedRows.isEmpty();
        mayHaveUnrecordedWork = !isInOrder || !end.rowsInDoubt().isEmpty();
        isResumable =
                inDoubt.isEmpty() && (isInOrder || files.appendOnlyOutput().isEmpty());
        if (outputs != null && outputs.hasWrittenItsWaitingRows()) {
            runBestEffort(() -> store.amend(entry -> entry.withDetail(CheckpointEntry.WAITING_ROWS_WRITTEN, true)));
        }
        if (isInOrder && job.policy().workers() == 1) {
            runBestEffort(this::markFileEndsClean);
        }
        hasEndedEarly = true;
    }

    private void endColumnWait(RunAbortedException end) {
        try {
            if (outputs != null) {
                outputs.endColumnWait();
            }
        } catch (RunAbortedException e) {
            end.merge(e);
        }
    }

    /** The output may hold the waiting rows beyond its recorded end, for as long as the entry has a copy of them. */
    private void markFileEndsClean() throws SQLException, IOException {
        store.amend(entry -> CheckpointOutputs.hasWaitingRows(entry)
                ? entry
                : entry.withDetail(CheckpointEntry.FILE_ENDS_CLEAN, true));
    }

    /**
     * Writes the recovered rows that this run did not reach. Other connections of an earlier run had committed those
     * rows, and the files were truncated before them, but must not end up without them.
     */
    private void writeUnreachedRows(OutputTracker tracker, RunAbortedException end) {
        ResumeState from = requireNonNull(resumeState);
        RunTotals totals = runWorker.totals();
        try (UnitOfWork rows = new UnitOfWork(from.form())) {
            from.recovered().restoreUnreached(rows, totals);
            totals.laterCommittedRows = totals.laterCommittedRows.union(OutputTracker.rowNumbers(rows));
            rows.addTo(totals.tally);
            tracker.writeOutOfOrder(rows);
        } catch (RunAbortedException e) {
            end.merge(e);
        }
    }

    @Override
    public boolean isResumable() {
        return !job.policy().dryRun() && isResumable;
    }

    @Override
    public void afterRunEnded(RunTotals totals, Checkpoints.End end) {
        int exitCode = end.exitCode();
        boolean isComplete = exitCode == ExitCodes.DONE || exitCode == ExitCodes.REJECTS;
        boolean hasWrittenNothing = (isComplete || hasEndedEarly) && hasWrittenNothing(isComplete);
        if (!continued.isEmpty() && outputs != null && (isComplete || hasWrittenNothing)) {
            runBestEffort(() -> store.updateContinuedRuns(
                    isComplete ? continued.markedAsContinuedToEnd() : continued.withoutContinuedMark()));
        }
        if (!name.isUserSupplied() && (exitCode == ExitCodes.DONE || hasWrittenNothing)) {
            runBestEffort(store::remove);
        } else {
            amendAfterRun(totals, exitCode, isComplete);
        }
        MultiFileSource folder = request.folder();
        if (folder != null
                && folder.owner().archives()
                && name.isUserSupplied()
                && job.range().equals(InputRange.ALL)
                && !job.policy().dryRun()
                && (isComplete || hasEndedEarly)) {
            runBestEffort(() -> progressMarks.filesToArchive(folder, isComplete).forEach(folder.owner()::done));
        }
        log.end(end);
    }

    /** Deletes the copies that no run will need, and records the run's end for a later run that continues the job. */
    private void amendAfterRun(RunTotals totals, int exitCode, boolean isComplete) {
        boolean dropsCopies = (exitCode == ExitCodes.DONE || (isComplete && progressMarks.isSeries()))
                && earlier.kept().hasCopies();
        // Only after an orderly end is the entry sure to be this run's own, and to cover all the rows that it has
        // counted.
        boolean recordsEnd = outputs != null && (isComplete || (hasEndedEarly && !mayHaveUnrecordedWork));
        if (dropsCopies || recordsEnd) {
            runBestEffort(() -> store.amend(entry -> {
                CheckpointEntry ended = recordsEnd
                        ? entry.withDetail(
                                StoredAccount.DETAIL,
                                new StoredAccount(totals.tally.snapshot(), totals.history.all()).encode())
                        : entry;
                return dropsCopies ? CheckpointRowLists.withoutCopies(ended) : ended;
            }));
        }
    }

    private boolean hasWrittenNothing(boolean isComplete) {
        return outputs != null
                && !outputs.reach().tally().hasWork()
                && !mayHaveUnrecordedWork
                && (beforeLoopDigest == null || isComplete)
                && requireNonNull(resumeState).recovered().lastPassThroughRow() == 0;
    }

    /** No guarantee depends on this work, and the next run copes with a checkpoint that lacks it. */
    private void runBestEffort(TransactionController.TransactionalWork<IOException> transactionalWork) {
        try {
            transactionalWork.run();
        } catch (SQLException | IOException | UncheckedIOException e) {
            runWorker.connection().cleanUpAfterRun();
        }
    }

    @Override
    public void close() {
        earlier.close();
        Optional.ofNullable(resumeState).ifPresent(from -> from.recovered().close());
        progressMarks.close();
        store.close();
    }
}
