package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Remedy;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.Transaction;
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
import io.github.callpipe.internal.job.Rerun;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.parallel.SharedRecord;
import io.github.callpipe.internal.progress.entry.CheckpointEntry;
import io.github.callpipe.internal.progress.entry.CheckpointName;
import io.github.callpipe.internal.progress.entry.EarlierRun;
import io.github.callpipe.internal.progress.entry.KeptRows;
import io.github.callpipe.internal.progress.entry.Recovered;
import io.github.callpipe.internal.progress.entry.Series;
import io.github.callpipe.internal.progress.keys.PlannedInput;
import io.github.callpipe.internal.progress.marks.FileMarks;
import io.github.callpipe.internal.progress.marks.KeyMarks;
import io.github.callpipe.internal.progress.marks.Marks;
import io.github.callpipe.internal.progress.marks.NewFiles;
import io.github.callpipe.internal.progress.tables.CheckpointTable;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records progress that a later run can resume. Its {@link Marks} identify the rows that the outputs contain, and its
 * {@link CheckpointStore} stores them together with a journal of the later rows. After a crash, the outputs are brought
 * up to date from the journal. A checkpoint that identifies rows by file or by key is a series, which never finishes
 * (see {@link Series}).
 */
final class Checkpoint implements Progress {
    /**
     * This advice replaces the advice to choose a first row, because no first row would exclude the rows that succeeded
     * before a retry.
     */
    private static final String AFTER_RETRY =
            "That run was trying rejected rows again, so only rejected rows are affected. Look for them in the database, and run the missing ones from a file of their own.";

    private final CheckpointRequest request;
    private final JobSpec job;
    private final Worker worker;
    private final CheckpointName name;
    private final Marks marks;
    private final CheckpointStore store;
    private final RunLog log;
    private final OutputFiles files;
    private final KnownOutcomes known = new KnownOutcomes();

    /** Holds a digest of the before-loop hook, or null if there is no such hook. */
    private final @Nullable String hook;

    private EarlierRun earlier = EarlierRun.none();
    private final ContinuedRuns continued;
    private @Nullable Resumption resumption;
    private @Nullable OutputTracker outputs;

    /** Is true if the run turned out to repeat an earlier run that has finished. */
    private boolean isRepeat;

    private boolean hasEndedEarly;

    /** Is true after an early end if work may be committed that the checkpoint's own entry does not record. */
    private boolean mayHideWork;

    private boolean isResumable = true;

    /** The state that {@link #skipDone} leaves for {@link #begin}. */
    private record Resumption(
            Recovered recovered, EntryFormat format, UnitOfWork.Form form, Marks.@Nullable Reach reach) {}

    Checkpoint(
            CheckpointRequest request,
            CheckpointName name,
            OutputFiles files,
            Marks marks,
            CheckpointStore store,
            RunLog log) {
        this.request = request;
        this.job = request.job();
        this.worker = request.worker();
        this.name = name;
        this.files = files;
        this.marks = marks;
        this.store = store;
        this.log = log;
        this.continued = new ContinuedRuns(job.range());
        this.hook = Optional.ofNullable(job.hooks().get(Hook.BEFORE_LOOP))
                .map(Digest::of)
                .orElse(null);
    }

    @Override
    public boolean read(RunTotals totals) throws SQLException {
        store.takeOver();
        if (job.policy().rerun() == Rerun.START_OVER) {
            return true;
        }
        earlier = store.read(marks.order());
        if (!new RerunRules(name, request).resumes(earlier)) {
            earlier.close();
            earlier = EarlierRun.none();
        }
        if (name.mayContinue()) {
            continued.find(store, files.outputThatIsOnlyAddedTo().isEmpty());
        }
        return true;
    }

    @Override
    public List<String> earlierFields() {
        CheckpointEntry entry = earlier.entry();
        return marks.neverFinishes() && entry != null && entry.series() != null
                ? entry.series().input()
                : List.of();
    }

    @Override
    public boolean isBegun() {
        CheckpointEntry entry = earlier.entry();
        if (entry == null) {
            return false;
        }
        boolean hasRunHook =
                hook != null && entry.phase() != Series.Phase.ENDED && hook.equals(entry.detail(CheckpointEntry.HOOK));
        return hasRunHook
                || (entry.series() == null
                        ? earlier.hasRows()
                        : earlier.backlog().hasRows() || entry.phase() == Series.Phase.WORKING);
    }

    @Override
    public KnownOutcomes known() {
        return known;
    }

    @Override
    public boolean keepsOutcomes() {
        return true;
    }

    @Override
    public boolean commitsWithWork() {
        return store.commitsWithWork();
    }

    @Override
    public boolean skipDone(RowQueue queue, PlannedInput input, RowProgram program, UnitOfWork.Form form)
            throws IOException, SQLException {
        List<String> names = Field.names(input.fields());
        String steps =
                Digest.of(JsonText.of(Stream.concat(marks.identity(input.fields()).stream(), Stream.of(job.keys()))
                        .toList()));
        CheckpointEntry entry = earlier.entry();
        if (entry != null && earlier.hasRows()) {
            checkSteps(entry, steps);
            boolean mayHaveOtherFields =
                    entry.series() != null && isAtRest(entry) && !earlier.kept().hasCopies();
            if (entry.detail("fields") instanceof List<?> fields
                    && (entry.lastRow() > 0 || entry.series() == null)
                    && !mayHaveOtherFields) {
                program.shape().settle(fields.stream().map(String::valueOf).toList());
            }
        }
        Recovered recovered = new Recovered(form, known, program, names, worker);
        Marks.Reach reach = marks.skipDone(queue, input, earlier, recovered);
        resumption = new Resumption(recovered, new EntryFormat(marks, steps, names, hook), form, reach);
        if (reach == null) {
            isRepeat = !worker.stop().isRequested();
            return false;
        }
        refuseRowsThatMayBeWritten(recovered);
        SeveralSources folder = request.folder();
        if (folder != null && !(marks instanceof FileMarks) && job.range().equals(Range.ALL)) {
            new NewFiles(folder, worker.stop(), !job.oncePer().isEmpty()).checkAll();
        }
        if (entry == null || job.policy().dryRun()) {
            files.begin(!continued.isEmpty());
        } else {
            files.resume(entry, earlier.hasRows(), isAtRest(entry), marks.replacesRejects());
        }
        return true;
    }

    /** Returns whether the last run left nothing in the files beyond their recorded ends. */
    private static boolean isAtRest(CheckpointEntry entry) {
        return entry.finished()
                || entry.phase() == Series.Phase.ENDED
                || (entry.series() != null && entry.detail(CheckpointEntry.CUT_BACK) != null);
    }

    private void checkSteps(CheckpointEntry entry, String steps) {
        String recorded = entry.series() == null ? "" : entry.rows();
        if (!marks.kind().equals(recorded)) {
            throw name.mismatch(
                    recorded.startsWith(KeyMarks.KIND) && marks instanceof KeyMarks
                            ? Text.of("the fields of ", Setting.ONCE_PER, " are not those whose keys it records")
                            : "it records " + (recorded.isEmpty() ? "a position" : recorded.replaceFirst(" .*", ""))
                                    + ", and this run would not");
        } else if (marks.neverFinishes()
                && !entry.steps().equals(steps)
                && !entry.steps().equals(CheckpointTable.ANY_STEPS)) {
            throw name.mismatch(
                    "the steps are not those of the run that it records",
                    Setting.FORGET_STEPS.set("resume with the new steps, and skip the rows that are done", name.text()));
        } else if (!marks.neverFinishes() && !entry.steps().equals(steps)) {
            throw name.mismatch(
                    name.isGiven()
                            ? Text.of(
                                    "the steps, ",
                                    Setting.FROM_ROW,
                                    " or the input's fields are not those of the run that it records")
                            : "the input's fields have changed");
        }
    }

    /** It is impossible to tell whether an append-only output received the last rows before a crash. */
    private void refuseRowsThatMayBeWritten(Recovered recovered) {
        UnitOfWork first = recovered.first();
        Sink output = files.outputThatIsOnlyAddedTo().orElse(null);
        if (output != null && earlier.inDoubt().isEmpty() && (first.output.size() > 0 || recovered.lastInPlace() > 0)) {
            throw CheckpointName.refusal(
                    name.subject() + " was cut off. The results of its last committed rows, up to ",
                    Text.row(Math.max(first.lastRow(), recovered.lastInPlace())),
                    ", may or may not be in " + output.name() + ".\n",
                    worker.totals().isRetry
                            ? AFTER_RETRY
                            : recovered.lastInPlace() > 0
                                    ? Setting.SKIP_ROWS.remedy(Remedy.Action.CHECK_DATABASE, "resume")
                                    : Setting.FROM_ROW.set(
                                            "resume after those rows", Long.toString(first.lastRow() + 1)));
        }
    }

    @Override
    public void repeatOutput(List<SinkWriter> writers) throws SQLException, IOException, EarlyEnd {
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
                        && OutputFiles.hasCopy(requireNonNull(earlier.entry()), sink.getKey(), writer.sink()));
    }

    /** Writes the rows that earlier runs have stored as copies to the sinks. */
    private void writeCopies(List<SinkWriter> writers) throws SQLException, EarlyEnd {
        try (UnitOfWork copies = new UnitOfWork(requireNonNull(resumption).form())) {
            for (KeptRows.Kind copy : KeptRows.Kind.COPIES) {
                earlier.kept().read(copy, OutputFiles.rowsFor(copy, copies)::add);
            }
            copies.spans(1, Math.max(1, worker.totals().committedThrough));
            OutputTracker.write(copies, writers);
        }
    }

    @Override
    public List<Participant> begin(List<SinkWriter> writers, RowProgram program)
            throws SQLException, IOException, EarlyEnd {
        Resumption from = requireNonNull(resumption);
        KeptRows kept = earlier.kept();
        if (marks.replacesRejects()) {
            kept.clear(KeptRows.Kind.REJECTS);
        }
        OutputTracker tracker =
                new OutputTracker(files, marks, kept, program.shape(), writers, requireNonNull(from.reach()));
        if (!job.policy().dryRun()) {
            writeCopies(writers);
            KeptRows.Kind.COPIES.stream()
                    .filter(copy -> !files.copies().contains(copy))
                    .forEach(kept::clear);
            tracker.writeRecovered(from.recovered().first());
        }
        if (!earlier.inDoubt().isEmpty()) {
            throw inDoubt(from.recovered().first());
        }
        from.recovered().close();
        if (job.policy().dryRun()) {
            return List.of();
        }
        outputs = tracker;
        List<Participant> participants = new ArrayList<>(List.of(tracker));
        participants.addAll(store.begin(new CheckpointStore.Start(
                earlier,
                tracker,
                from.format(),
                known,
                from.recovered().lastInPlace(),
                continued.marked(),
                files.hasOutput(),
                program)));
        return participants;
    }

    /**
     * Returns the refusal that reports the rows in doubt.
     *
     * @param done the rows that have just been written to the outputs
     */
    private CallpipeException inDoubt(UnitOfWork done) {
        RowSet known = OutputTracker.numbers(done);
        RowSet rest = earlier.inDoubt().without(known);
        RowSet rows = rest.isEmpty() ? earlier.inDoubt() : rest;
        RowSet later = known.after(rows.first());
        return CheckpointName.refusal(
                name.subject() + " broke off, and the outcome of ",
                Text.rows(rows.first(), rows.last()),
                " is unknown: the work may or may not be committed. The outputs have the rows that are known to be done.\n",
                worker.totals().isRetry
                        ? AFTER_RETRY
                        : job.policy().parallel() > 1 || !later.isEmpty()
                                ? Setting.SKIP_ROWS.remedy(
                                        Remedy.Action.CHECK_DATABASE,
                                        "resume",
                                        later.isEmpty() ? new String[0] : new String[] {later.toString()})
                                : Setting.FROM_ROW.remedy(Remedy.Action.CHECK_DATABASE, "resume"),
                Setting.START_OVER.set("run every row again instead"));
    }

    @Override
    public void startIsCommitted() throws IOException {
        store.startIsCommitted();
    }

    @Override
    public SharedRecord share(int connections) throws SQLException {
        return store.share(connections);
    }

    @Override
    public void afterRefusedColumns() {
        if (marks.neverFinishes() && earlier.hasRows()) {
            // The refusal asks the user to move the file away, so the next run must accept that the file is gone.
            attempt(() -> store.amend(entry -> entry.with(CheckpointEntry.CUT_BACK, true)));
        }
    }

    @Override
    public void afterEarlyEnd(EarlyEnd end) {
        boolean keptWorkUnseen = end.code() == CallpipeException.Code.CANNOT_UNDO
                && (end.isUnknown() || !job.policy().commit().keepsEarlierRows());
        RowSet inDoubt =
                !store.commitsWithWork() || (keptWorkUnseen && !marks.neverFinishes()) ? end.inDoubt() : RowSet.NONE;
        boolean isMoved = store.afterEarlyEnd(inDoubt);
        if (outputs != null) {
            writeUnreached(outputs, end);
        }
        boolean isInOrder = isMoved && worker.totals().later.isEmpty();
        mayHideWork = !isInOrder || !end.inDoubt().isEmpty();
        isResumable = inDoubt.isEmpty()
                && (isInOrder || files.outputThatIsOnlyAddedTo().isEmpty());
        if (isInOrder && job.policy().workers() == 1) {
            attempt(() -> store.amend(entry -> entry.with(CheckpointEntry.CUT_BACK, true)));
        }
        hasEndedEarly = true;
    }

    /**
     * Writes the recovered rows that this run did not reach. Other connections of an earlier run had committed those
     * rows, and the files were truncated before them, but must not end up without them.
     */
    private void writeUnreached(OutputTracker tracker, EarlyEnd end) {
        Resumption from = requireNonNull(resumption);
        RunTotals totals = worker.totals();
        try (UnitOfWork rows = new UnitOfWork(from.form())) {
            from.recovered().restoreUnreached(rows, totals);
            totals.later = totals.later.with(OutputTracker.numbers(rows));
            tracker.writeOutOfTurn(rows);
        } catch (EarlyEnd e) {
            end.and(e);
        }
    }

    @Override
    public boolean isResumable() {
        return !job.policy().dryRun() && isResumable;
    }

    @Override
    public void ended(RunTotals totals, int exitCode, @Nullable String error) {
        boolean isComplete = exitCode == ExitCodes.DONE || exitCode == ExitCodes.REJECTS;
        boolean hasWrittenNothing = (isComplete || hasEndedEarly) && hasWrittenNothing(isComplete);
        if (!continued.isEmpty() && outputs != null && (isComplete || hasWrittenNothing)) {
            attempt(() -> store.replaceRelatives(isComplete ? continued.ended() : continued.unmarked()));
        }
        if (!name.isGiven() && (exitCode == ExitCodes.DONE || hasWrittenNothing)) {
            attempt(store::remove);
        } else if ((exitCode == ExitCodes.DONE || (isComplete && marks.neverFinishes()))
                && earlier.kept().hasCopies()) {
            attempt(() -> store.amend(KeptRows::withoutCopies));
        }
        SeveralSources folder = request.folder();
        if (folder != null
                && folder.owner().archives()
                && name.isGiven()
                && job.range().equals(Range.ALL)
                && !job.policy().dryRun()
                && (isComplete || hasEndedEarly)) {
            attempt(() -> marks.filesToArchive(folder, isComplete).forEach(folder.owner()::done));
        }
        log.end(totals, exitCode, error);
    }

    private boolean hasWrittenNothing(boolean isComplete) {
        return outputs != null
                && !outputs.reach().tally().hasWork()
                && !mayHideWork
                && (hook == null || isComplete)
                && requireNonNull(resumption).recovered().lastInPlace() == 0;
    }

    /** No guarantee depends on this work, and the next run copes with a checkpoint that lacks it. */
    private void attempt(Transaction.Work<IOException> work) {
        try {
            work.run();
        } catch (SQLException | IOException | UncheckedIOException e) {
            worker.connection().tidy();
        }
    }

    @Override
    public void close() {
        earlier.close();
        Optional.ofNullable(resumption).ifPresent(from -> from.recovered().close());
        marks.close();
        store.close();
    }
}
