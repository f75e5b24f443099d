package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Message;
import io.github.callpipe.Run;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.jobfile.report.AccountText;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.server.ServedCatalog;
import io.github.callpipe.internal.workbench.AttemptOutcome.AttemptEndState;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One stretch of a run, from the press of a button to the next pause. The first attempt scans the input and may ask the
 * user a question. The engine decides which rows then run, because each attempt resumes the run's checkpoint. Requests
 * can watch an attempt and stop it.
 */
final class Attempt implements Listener {
    private static final int MAX_NOTES = 100;
    private static final String NO_ROW = "\nNo row has run.";

    private final ServedCatalog servedCatalog;
    private final RunStore store;
    private final RunFolder folder;
    private final RunState state;
    private final ResumeOption.ResumeKind chosenOffer;
    private final boolean resumesEarlierAttempt;
    private final StoredRows results;
    private final StoredRows rejects;
    private final Set<String> notes = Collections.synchronizedSet(new LinkedHashSet<>());
    private @Nullable Run engineRun;
    private boolean stopping;
    private volatile boolean reading = true;
    private volatile long progressRows;

    /**
     * Creates an attempt.
     *
     * @param state the run's state, which only this attempt may change from now on
     */
    Attempt(
            ServedCatalog servedCatalog,
            RunStore store,
            RunFolder folder,
            RunState state,
            ResumeOption.ResumeKind chosenOffer) {
        this.servedCatalog = servedCatalog;
        this.store = store;
        this.folder = folder;
        this.state = state;
        this.chosenOffer = chosenOffer;
        this.resumesEarlierAttempt = state.hasBegun && !state.isDryRun;
        this.results = folder.rows("results", state.resultCount > 0 || state.rowsDone > state.rejectCount);
        this.rejects = folder.rows("rejects");
        notes.addAll(state.notes);
    }

    /**
     * Runs the attempt and records its outcome. If the outcome cannot be recorded, the run later counts as interrupted.
     */
    void execute() throws IOException {
        AttemptOutcome attemptOutcome;
        try (Upload upload = state.fileName == null ? null : folder.input(state.fileName)) {
            WorkbenchRequest workbenchRequest = WorkbenchRequest.of(state.request, servedCatalog, upload);
            AttemptOutcome question = state.targetId == null ? prescanInput(workbenchRequest) : null;
            question = question != null ? question : store.decideExclusively(this::checkForDuplicateCalls);
            attemptOutcome = question != null ? question : run(workbenchRequest);
        } catch (CallpipeException e) {
            attemptOutcome = AttemptOutcomes.of(e, state);
        } catch (IOException | RuntimeException e) {
            attemptOutcome = AttemptOutcomes.of(JobErrors.failed(Words.messageOf(e), e), state);
        }
        recordOutcome(state.lastOutcome != null ? state.lastOutcome : attemptOutcome);
    }

    private void recordOutcome(AttemptOutcome attemptOutcome) throws IOException {
        state.lastOutcome = attemptOutcome;
        state.notes.addAll(notes());
        folder.save(state);
        if (attemptOutcome.offers().isEmpty()) {
            folder.deleteInput();
        }
    }

    /** Scans the input. Returns null if the run may begin, and otherwise the question or refusal for the user. */
    private @Nullable AttemptOutcome prescanInput(WorkbenchRequest workbenchRequest) throws IOException {
        InputPrescan read = InputPrescan.of(workbenchRequest, count -> {
            progressRows = count;
            return !isStopping();
        });
        if (!read.isComplete()) {
            return new AttemptOutcome(
                    AttemptEndState.STOPPED,
                    "Stopped." + NO_ROW,
                    new ResumeOption(ResumeOption.ResumeKind.RESUME, "Resume"));
        }
        folder.save(read.calls());
        state.targetId = state.isDryRun ? "" : workbenchRequest.targetId();
        state.totalRows = read.rowsToRun();
        state.rowsWithoutCall = read.rowsWithoutCall();
        String trouble = read.describeUnreadableRows();
        if (trouble == null || state.isDryRun) {
            return null;
        }
        return !read.hasReadableRows() || (workbenchRequest.commitsOnce() && !workbenchRequest.rejectsFailingRows())
                ? new AttemptOutcome(AttemptEndState.REFUSED, trouble + NO_ROW)
                : new AttemptOutcome(
                        AttemptEndState.ASKING,
                        trouble + NO_ROW,
                        new ResumeOption(ResumeOption.ResumeKind.REJECT, "Reject those rows, and run the others"));
    }

    /**
     * Compares the remaining calls with those of other runs. The user's answer applies only to the runs that the user
     * was warned about, in the state that they had then.
     *
     * @return null if the run may proceed, in which case other runs can now see it
     */
    private @Nullable AttemptOutcome checkForDuplicateCalls() throws IOException {
        BitSet notToRun = DuplicateCalls.rowsWithoutWork(new RunStore.StoredWorkbenchRun(folder, state));
        DuplicateCalls duplicateCalls = DuplicateCalls.of(
                folder.calls().startingAt(row -> row > state.lastKnownRow && !notToRun.get(row)),
                store.runsOfRoutine(requireNonNull(state.targetId)).stream()
                        .filter(other -> !other.folder().equals(folder))
                        .toList());
        boolean isAnswered =
                (chosenOffer == ResumeOption.ResumeKind.AGAIN || chosenOffer == ResumeOption.ResumeKind.REST)
                        && duplicateCalls.attemptIds().equals(state.warnedAttemptIds);
        if (!isAnswered && !state.acceptedAttemptIds.containsAll(duplicateCalls.attemptIds())) {
            state.warnedAttemptIds = duplicateCalls.attemptIds();
            return duplicateCalls.question(state.fileName != null, !state.hasBegun);
        }
        if (isAnswered && chosenOffer == ResumeOption.ResumeKind.REST) {
            CallChecksums made = duplicateCalls.calls().filter(duplicateCalls.alreadyMade()::get);
            state.skippedRowRanges = made.toRowRanges();
            state.totalRows -= made.rowCount();
        }
        state.acceptedAttemptIds = duplicateCalls.attemptIds();
        state.hasBegun = true;
        boolean wasFurther = state.mayHaveLaterCalls;
        state.mayHaveLaterCalls = !requireNonNull(state.targetId).isEmpty();
        folder.save(state);
        state.mayHaveLaterCalls = wasFurther;
        return null;
    }

    private AttemptOutcome run(WorkbenchRequest workbenchRequest) throws IOException {
        Job job = state.skippedRowRanges.isEmpty()
                ? workbenchRequest.plan().job()
                : workbenchRequest.plan().job().skipRows(state.skippedRowRanges);
        results.recount();
        rejects.recount();
        state.accountLines = List.of();
        return workbenchRequest.inSession(session -> {
            Run run = workbenchRequest
                    .plan()
                    .database()
                    .newRun(resumesEarlierAttempt ? job.resume() : job)
                    .on(session)
                    .wording(workbenchRequest.wording())
                    .to(results);
            try (Source input = workbenchRequest.openInput(this::note)) {
                Optional.ofNullable(input).ifPresent(run::from);
                if (!state.isDryRun) {
                    run.checkpointByInput(folder.checkpointKey(), workbenchRequest::openInputOrEmptyRow, folder.path());
                }
                attachEngineRun(state.rejectsFailingRows ? run.rejects(rejects) : run);
                keepAccount(run.execute());
            } catch (CallpipeException e) {
                keepAccount(e.summary());
                updateStateCounts();
                if (AttemptOutcomes.hasReachedRows(e)) {
                    state.lastKnownRow = Math.max(state.lastKnownRow, e.nextRow() - 1);
                    state.rowsDone = state.rowsToRunBetween(workbenchRequest.firstRow(), state.lastKnownRow);
                    state.mayHaveLaterCalls = e.nextRow() == 0 && !state.isDryRun;
                }
                throw e;
            }
            if (state.rejectCount > 0) {
                WorkbenchRunManager.forgetCheckpoint(folder, session);
            }
            return requireNonNull(state.lastOutcome);
        });
    }

    private void keepAccount(Summary summary) {
        if (summary.hasStarted()) {
            state.accountLines = AccountText.of(summary, state.fileName != null).stream()
                    .map(Secrets::hide)
                    .toList();
        }
    }

    private void updateStateCounts() {
        state.resultCount = results.count();
        state.rejectCount = rejects.count();
    }

    @Override
    public void finished(long rejected) {
        updateStateCounts();
        state.rowsDone = state.totalRows;
        state.lastKnownRow = Integer.MAX_VALUE;
        state.mayHaveLaterCalls = false;
        try {
            recordOutcome(AttemptOutcomes.done(state, Math.max(0, rejected - state.rejectCount)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void attachEngineRun(Run run) {
        engineRun = run.listener(this);
        progressRows = 0;
        reading = false;
        if (stopping) {
            run.cancel();
        }
    }

    synchronized void stop(boolean atOnce) {
        stopping = true;
        if (engineRun != null && atOnce) {
            engineRun.abort();
        } else if (engineRun != null) {
            engineRun.cancel();
        }
    }

    synchronized boolean isStopping() {
        return stopping;
    }

    boolean isReading() {
        return reading;
    }

    /** Returns the number of rows scanned so far or, once the run has begun, the number of rows sent. */
    long progressRows() {
        return progressRows;
    }

    Map<String, Long> counts() {
        return Map.of("results", results.count(), "rejects", rejects.count());
    }

    List<String> notes() {
        return List.of(notes.toArray(new String[0]));
    }

    @Override
    public void note(Message note) {
        if (notes.size() < MAX_NOTES) {
            notes.add(note.in(state.fileName == null ? PageWording.OF_FORM : PageWording.OF_FILE));
        }
    }

    @Override
    public void notice(long row, String text) {
        note(Message.of(row == 0 ? text : "row " + row + ": " + text));
    }

    @Override
    public void progress(long sent, double share) {
        progressRows = sent;
    }
}
