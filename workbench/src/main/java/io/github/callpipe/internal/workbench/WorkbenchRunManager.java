package io.github.callpipe.internal.workbench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Checkpoints;
import io.github.callpipe.Session;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.ServedCatalog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Starts, resumes, stops and deletes runs, each under the id that the page chose for it. Every request is idempotent.
 */
final class WorkbenchRunManager {
    private static final int MAX_LISTED_RUNS = 50;

    /** This is less than the pool size, so that connections remain for the page's other requests. */
    private static final int MAX_ACTIVE_RUNS = 8;

    private record ActiveAttempt(Attempt attempt, long number, Thread thread) {}

    private final ServedCatalog servedCatalog;
    private final RunStore store;
    private final Map<String, ActiveAttempt> activeByRunId = new ConcurrentHashMap<>();

    WorkbenchRunManager(ServedCatalog servedCatalog) {
        this.servedCatalog = servedCatalog;
        this.store = new RunStore(servedCatalog);
        store.removeRunsOfDemos();
    }

    RunStore store() {
        return store;
    }

    /**
     * Starts a run. A request that names another run under "retry" runs that run's rejects: unchanged, with edits, or
     * from a corrected file.
     */
    synchronized void start(String id, JsonObjectView jsonObjectView, RecentUploads recentUploads) throws IOException {
        if (store.folder(id).exists()) {
            return;
        }
        checkCapacity();
        String retried = jsonObjectView.text("retry");
        JsonObjectView request = retried == null
                ? jsonObjectView
                : entry(retried).state().request.without("from-row");
        Upload given = recentUploads.namedBy(jsonObjectView);
        try (Upload rejects = retried == null || given != null
                ? null
                : download(
                        retried, "rejects.csv", jsonObjectView.object("edits").members())) {
            Upload upload = given != null ? given : rejects;
            WorkbenchRequest workbenchRequest = WorkbenchRequest.of(request, servedCatalog, upload);
            RunState state = new RunState(
                    request,
                    System.currentTimeMillis(),
                    workbenchRequest.isDryRun(),
                    upload == null ? null : upload.name());
            state.inputLabel = retried == null
                    ? workbenchRequest.inputLabel()
                    : "the rejects of " + entry(retried).state().inputLabel.replaceFirst("^the rejects of ", "");
            state.rejectsFailingRows = workbenchRequest.rejectsFailingRows() || retried != null;
            RunFolder folder = store.create(id);
            if (upload != null) {
                folder.saveInput(upload);
            }
            if (store.tryLock(folder)) {
                startAttempt(folder, state, ResumeOption.ResumeKind.RESUME);
            }
        }
        for (RunFolder old : store.expired()) {
            remove(old);
        }
    }

    /**
     * Resumes a run.
     *
     * @param after the number of the attempt whose offer the user chose
     */
    synchronized void resume(String id, long after, ResumeOption.@Nullable ResumeKind answer) throws IOException {
        RunFolder folder = entry(id).folder();
        if (answer == null || answer == ResumeOption.ResumeKind.RESUME_OTHER || activeByRunId.containsKey(id)) {
            return;
        }
        checkCapacity();
        if (!store.tryLock(folder)) {
            return;
        }
        boolean hasBegun = false;
        try {
            RunState state = folder.state();
            if (state.attemptNumber == after && state.lastOutcome != null && state.lastOutcome.hasOffer(answer)) {
                state.rejectsFailingRows |= answer == ResumeOption.ResumeKind.REJECT;
                startAttempt(folder, state, answer);
                hasBegun = true;
            }
        } finally {
            if (!hasBegun) {
                store.unlock(folder);
            }
        }
    }

    /** Starts the next attempt on a new thread. The caller must hold the run's lock. */
    private void startAttempt(RunFolder folder, RunState state, ResumeOption.ResumeKind answer) throws IOException {
        state.attemptNumber++;
        state.lastOutcome = null;
        try {
            folder.save(state);
        } catch (IOException e) {
            store.unlock(folder);
            throw e;
        }
        Attempt turn = new Attempt(servedCatalog, store, folder, state, answer);
        Thread thread = new Thread(() -> runAttempt(turn, folder), "callpipe-workbench");
        activeByRunId.put(folder.id(), new ActiveAttempt(turn, state.attemptNumber, thread));
        thread.start();
    }

    private void runAttempt(Attempt turn, RunFolder folder) {
        try {
            turn.execute();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            store.unlock(folder);
            activeByRunId.remove(folder.id());
        }
    }

    private void checkCapacity() {
        if (activeByRunId.size() >= MAX_ACTIVE_RUNS) {
            throw new HttpProblem(429, MAX_ACTIVE_RUNS + " runs are under way. Wait for one, or stop it.");
        }
    }

    void stop(String id, long during, boolean atOnce) {
        ActiveAttempt run = activeByRunId.get(id);
        if (run != null && run.number() == during) {
            run.attempt().stop(atOnce);
        }
    }

    private RunStore.StoredWorkbenchRun entry(String id) throws IOException {
        return store.get(store.folder(id));
    }

    Map<String, @Nullable Object> view(String id) throws IOException {
        Attempt turn = activeAttemptOf(id);
        return new RunView(entry(id), turn).full();
    }

    List<Object> recent() throws IOException {
        return store.recent(MAX_LISTED_RUNS).stream()
                .<Object>map(storedWorkbenchRun -> new RunView(
                                storedWorkbenchRun,
                                activeAttemptOf(storedWorkbenchRun.folder().id()))
                        .brief())
                .toList();
    }

    private @Nullable Attempt activeAttemptOf(String id) {
        return Optional.ofNullable(activeByRunId.get(id))
                .map(ActiveAttempt::attempt)
                .orElse(null);
    }

    /**
     * Writes a run's results or rejects to a temporary file.
     *
     * @param edits the cell edits, as for {@link Downloads#writeFile}
     */
    Upload download(String id, String name, Map<?, ?> edits) throws IOException {
        if (!name.matches("(results|rejects)\\.(csv|xlsx)")) {
            throw new HttpProblem(404, "A run has no such file.");
        }
        RunStore.StoredWorkbenchRun run = entry(id);
        String table = name.substring(0, name.indexOf('.'));
        // Every encoding other than UTF-8 requires the same byte order mark, so UTF-16 stands for them all.
        boolean needsMark = table.equals("rejects")
                && (run.state().request.text("encoding") != null
                        || WorkbenchRequest.RoutineOrJob.of(run.state().request).isJob());
        return Downloads.writeFile(run.folder().rows(table), name, needsMark ? StandardCharsets.UTF_16 : UTF_8, edits);
    }

    synchronized void forget(String id) throws IOException {
        RunFolder folder = store.folder(id);
        if (folder.exists() && !remove(folder)) {
            throw new HttpProblem(409, "This run is under way. Stop it first.");
        }
    }

    private boolean remove(RunFolder folder) throws IOException {
        if (!store.tryLock(folder)) {
            return false;
        }
        try {
            RunState state = folder.exists() ? folder.state() : null;
            folder.delete();
            if (state != null && state.hasBegun) {
                WorkbenchRequest.RoutineOrJob.of(state.request).inSession(servedCatalog, session -> {
                    forgetCheckpoint(folder, session);
                    return true;
                });
            }
        } catch (CallpipeException | HttpProblem e) {
            // A checkpoint that is left behind is harmless, because nothing can resume it.
        } finally {
            store.unlock(folder);
        }
        return true;
    }

    /**
     * Deletes the run's checkpoint. The engine keeps the checkpoint of a run with rejects, but the workbench retries
     * rejects as a separate run.
     */
    static void forgetCheckpoint(RunFolder folder, Session session) {
        try {
            session.checkpoints().all().stream()
                    .map(Checkpoints.Status::name)
                    .filter(name -> name.contains(folder.checkpointKey()))
                    .forEach(session.checkpoints()::forget);
        } catch (CallpipeException e) {
            // If the user may not read the checkpoint tables, the checkpoint is in the run's folder instead.
        }
    }

    /** Stops the active runs, which can be resumed later. */
    void close() {
        List<ActiveAttempt> running = List.copyOf(activeByRunId.values());
        running.forEach(run -> run.attempt().stop(false));
        try {
            for (ActiveAttempt run : running) {
                run.thread().join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        store.removeRunsOfDemos();
    }
}
