package io.github.callpipe.internal.workbench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Checkpoints;
import io.github.callpipe.Session;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.Site;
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
final class Runs {
    private static final int LISTED = 50;

    /** This is less than the pool size, so that connections remain for the page's other requests. */
    private static final int MOST_UNDER_WAY = 8;

    private record UnderWay(Turn turn, long number, Thread thread) {}

    private final Site site;
    private final RunStore store;
    private final Map<String, UnderWay> underWay = new ConcurrentHashMap<>();

    Runs(Site site) {
        this.site = site;
        this.store = new RunStore(site);
        store.removeRunsOfDemos();
    }

    RunStore store() {
        return store;
    }

    /**
     * Starts a run. A request that names another run under "retry" runs that run's rejects: unchanged, with edits, or
     * from a corrected file.
     */
    synchronized void start(String id, Asked asked, Uploads uploads) throws IOException {
        if (store.folder(id).exists()) {
            return;
        }
        checkRoom();
        String retried = asked.text("retry");
        Asked request = retried == null ? asked : entry(retried).state().request.without("from-row");
        Upload given = uploads.of(asked);
        try (Upload rejects = retried == null || given != null
                ? null
                : download(retried, "rejects.csv", asked.object("edits").members())) {
            Upload upload = given != null ? given : rejects;
            Work work = Work.of(request, site, upload);
            RunState state = new RunState(request, System.currentTimeMillis(), upload == null ? null : upload.name());
            state.input = retried == null
                    ? work.input()
                    : "the rejects of " + entry(retried).state().input.replaceFirst("^the rejects of ", "");
            state.setsAside = work.setsAside() || retried != null;
            RunFolder folder = store.create(id);
            if (upload != null) {
                folder.keepInput(upload);
            }
            if (store.take(folder)) {
                begin(folder, state, Offer.Kind.RESUME);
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
    synchronized void resume(String id, long after, Offer.@Nullable Kind answer) throws IOException {
        RunFolder folder = entry(id).folder();
        if (answer == null || answer == Offer.Kind.RESUME_OTHER || underWay.containsKey(id)) {
            return;
        }
        checkRoom();
        if (!store.take(folder)) {
return;
}
boolean hasBegun = false;
try {
RunState state = folder.state();
if (state.turn == after && state.pause != null && state.pause.offers(answer)) {
state.setsAside |= answer == Offer.Kind.REJECT;
begin(folder, state, answer);
hasBegun = true;
}
} finally {
if (!hasBegun) {
store.release(folder);
}
}
    }

    /** Starts the next attempt on a new thread. The caller must hold the run's lock. */
    private void begin(RunFolder folder, RunState state, Offer.Kind answer) throws IOException {
        state.turn++;
        state.pause = null;
        try {
            folder.save(state);
        } catch (IOException e) {
            store.release(folder);
            throw e;
        }
        Turn turn = new Turn(site, store, folder, state, answer);
        Thread thread = new Thread(() -> take(turn, folder), "callpipe-workbench");
        underWay.put(folder.id(), new UnderWay(turn, state.turn, thread));
        thread.start();
    }

    private void take(Turn turn, RunFolder folder) {
        try {
            turn.take();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            store.release(folder);
            underWay.remove(folder.id());
        }
    }

    private void checkRoom() {
        if (underWay.size() >= MOST_UNDER_WAY) {
            throw new HttpProblem(429, MOST_UNDER_WAY + " runs are under way. Wait for one, or stop it.");
        }
    }

    void stop(String id, long during, boolean atOnce) {
        UnderWay run = underWay.get(id);
        if (run != null && run.number() == during) {
            run.turn().stop(atOnce);
        }
    }

    private RunStore.Entry entry(String id) throws IOException {
        return store.get(store.folder(id));
    }

    Map<String, @Nullable Object> view(String id) throws IOException {
        Turn turn = turnOf(id);
        return new RunView(entry(id), turn).full();
    }

    List<Object> recent() throws IOException {
        return store.recent(LISTED).stream()
                .<Object>map(entry -> new RunView(entry, turnOf(entry.folder().id())).brief())
                .toList();
    }

    private @Nullable Turn turnOf(String id) {
        return Optional.ofNullable(underWay.get(id)).map(UnderWay::turn).orElse(null);
    }

    /**
     * Writes a run's results or rejects to a temporary file.
     *
     * @param edits the cell edits, as for {@link Downloads#of}
     */
    Upload download(String id, String name, Map<?, ?> edits) throws IOException {
        if (!name.matches("(results|rejects)\\.(csv|xlsx)")) {
            throw new HttpProblem(404, "A run has no such file.");
        }
        RunStore.Entry run = entry(id);
        String table = name.substring(0, name.indexOf('.'));
        // Every encoding other than UTF-8 requires the same byte order mark, so UTF-16 stands for them all.
        boolean needsMark = table.equals("rejects")
                && (run.state().request.text("encoding") != null
                        || Work.Target.of(run.state().request).isJob());
        return Downloads.of(run.folder().rows(table), name, needsMark ? StandardCharsets.UTF_16 : UTF_8, edits);
    }

    synchronized void forget(String id) throws IOException {
        RunFolder folder = store.folder(id);
        if (folder.exists() && !remove(folder)) {
            throw new HttpProblem(409, "This run is under way. Stop it first.");
        }
    }

    private boolean remove(RunFolder folder) throws IOException {
        if (!store.take(folder)) {
            return false;
        }
        try {
            RunState state = folder.exists() ? folder.state() : null;
            folder.delete();
            if (state != null && state.hasBegun) {
                Work.Target.of(state.request).inSession(site, session -> {
                    forgetCheckpoint(folder, session);
                    return true;
                });
            }
        } catch (CallpipeException | HttpProblem e) {
            // A checkpoint that is left behind is harmless, because nothing can resume it.
        } finally {
            store.release(folder);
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
        List<UnderWay> running = List.copyOf(underWay.values());
        running.forEach(run -> run.turn().stop(false));
        try {
            for (UnderWay run : running) {
                run.thread().join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        store.removeRunsOfDemos();
    }
}
