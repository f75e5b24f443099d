package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Message;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.workbench.Pause.State;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A run that the page has asked for. It belongs to the server, and goes on beside the requests that ask after it. Its turns
 * are numbered, and a request names the one that it means, so that a request which comes twice or late does nothing.
 */
final class PageRun {
    private static final int NOTES = 100;

    final String id;
    final Work work;
    private final History history;
    private final Instant asked = Instant.now();
    private final Admission admission;
    private final Download results;
    private final Download rejects;
    private final Set<String> notes = new LinkedHashSet<>();
    private Turn turn = new Turn(this::note);
    private long turnNumber;
    private boolean setsAside;
    private volatile @Nullable Course course;

    PageRun(String id, Work work, History history) throws IOException {
        boolean spreadsheetSafe = work.plan().settings().isOn(Key.SPREADSHEET_SAFE);
        this.id = id;
        this.work = work;
        this.history = history;
        this.admission = new Admission(id, work, history);
        this.results = new Download("results", spreadsheetSafe);
        this.rejects = new Download("rejects", spreadsheetSafe);
        this.setsAside = work.setsAside();
    }

    synchronized void start() {
        begin(Offer.Kind.GO_ON);
    }

    synchronized void goOn(long after, @Nullable String chosen) {
        if (after == turnNumber) {
            offers().stream()
                    .filter(offer -> offer.kind().word().equals(chosen))
                    .findFirst()
                    .ifPresent(offer -> begin(offer.kind()));
        }
    }

    private void begin(Offer.Kind answer) {
        Turn next = new Turn(this::note);
        turn = next;
        turnNumber++;
        setsAside |= answer == Offer.Kind.SET_ASIDE;
        boolean withRejects = setsAside;
        new Thread(
                        () -> {
                            try {
                                next.end(take(next, answer, withRejects));
                            } finally {
                                next.end(new Pause(
                                        State.FAILED,
                                        "The server could not go on. Look in the database for what is done."));
                            }
                        },
                        "callpipe-workbench")
                .start();
    }

    private Pause take(Turn now, Offer.Kind answer, boolean withRejects) {
        Course begun = course;
        try {
            if (begun == null) {
                Pause question = admission.check(answer, now::read);
                if (question != null) {
                    return question;
                }
                begun = new Course(work, admission.likeness(), answer == Offer.Kind.REST);
                course = begun;
            } else if (!work.isDry() && !history.resume(id, admission.likeness())) {
                return Endings.TAKEN_OVER;
            }
            return run(begun, now, withRejects);
        } catch (CallpipeException e) {
            return Endings.of(e, work, begun);
        } catch (IOException | HttpProblem e) {
            return Endings.of(Problem.failed(Words.cause(e), e), work, begun);
        }
    }

    private Pause run(Course begun, Turn now, boolean withRejects) throws IOException {
        boolean isWhole = false;
        try {
            begun.turn(
                    engine -> {
                        engine.to(results.sink());
                        now.begins(withRejects ? engine.rejects(rejects.sink()) : engine);
                    },
                    this::note);
            isWhole = true;
            // If a commit in doubt was the last, and took effect, the engine has not opened them again.
            results.confirm();
            rejects.confirm();
            return Endings.done(
                    work, begun.done() - (work.firstRow() - 1), Math.max(begun.rejected(), rejects.count()));
        } finally {
            if (!work.isDry()) {
                history.put(new History.Entry(
                        id,
                        admission.likeness(),
                        asked,
                        isWhole ? Earlier.Extent.WHOLE : begun.extent(),
                        work.firstRow(),
                        begun.done()));
            }
        }
    }

    /** What the engine says of its checkpoint is no concern of the page's user. */
    private synchronized void note(Message note) {
        String text = note.in(work.wording());
        Course begun = course;
        if (notes.size() < NOTES
                && !text.contains("callpipe_checkpoint")
                && (begun == null || !text.contains(begun.checkpoint()))) {
            notes.add(text);
        }
    }

    synchronized Map<String, @Nullable Object> stop(long during, boolean atOnce) {
        if (during == turnNumber) {
            turn.stop(atOnce);
        }
        return view();
    }

    synchronized boolean isUnderWay() {
        return turn.pause() == null;
    }

    synchronized List<Offer> offers() {
        Pause pause = turn.pause();
        return pause == null || isTakenOver(pause) ? List.of() : pause.offers();
    }

    private boolean isTakenOver(Pause pause) {
        return !pause.offers().isEmpty()
                && course != null
                && !work.isDry()
                && !history.isLatest(id, admission.likeness());
    }

    /** Whether it has done a part of its work, and can do the rest. */
    boolean isHalfDone() {
        Course begun = course;
        return begun != null && !offers().isEmpty() && begun.mayHaveCommitted();
    }

    /** For the list of runs. */
    synchronized Map<String, @Nullable Object> brief() {
        Pause pause = turn.pause();
        Course begun = course;
        boolean sends = pause == null && !turn.isReading();
        Map<String, @Nullable Object> json = new HashMap<>();
        json.put("id", id);
        json.put("name", work.target().name());
        json.put("kind", work.target().kind());
        json.put("input", work.input());
        json.put("file", work.upload() != null);
        json.put("dry", work.isDry());
        json.put("time", asked.toEpochMilli());
        json.put(
                "state",
                pause != null
                        ? Words.lower(pause.state().name())
                        : turn.isStopping() ? "stopping" : sends || work.upload() == null ? "running" : "reading");
        long passedOver = Math.min(admission.rows(), work.firstRow() - 1);
        json.put("total", begun == null ? null : admission.rows() - passedOver);
        json.put(
                "rows",
                begun == null
                        ? (pause == null ? turn.rows() : 0)
                        : Math.min(admission.rows(), begun.done() + (sends ? turn.rows() : 0)) - passedOver);
        json.put("counts", Map.of("results", results.count(), "rejects", rejects.count()));
        return json;
    }

    synchronized Map<String, @Nullable Object> view() {
        // The turn may end at any moment. The page takes it as ended only once there is a message.
        Pause pause = turn.pause();
        Map<String, @Nullable Object> json = brief();
        json.put("turn", turnNumber);
        json.put("notes", List.copyOf(notes));
        if (pause != null) {
            json.put("message", pause.message() + (isTakenOver(pause) ? "\n" + Endings.TAKEN_OVER.message() : ""));
            json.put("earlier", pause.earlier() == null ? null : pause.earlier().asJson());
            json.put(
                    "offers",
                    offers().stream()
                            .map(offer -> Map.of("kind", offer.kind().word(), "label", offer.label()))
                            .toList());
            json.put("results", results.asJson());
            json.put("rejects", rejects.asJson());
        }
        return json;
    }

    void download(String name, Context context) throws IOException {
        Download table = name.equals("results.csv") ? results : name.equals("rejects.csv") ? rejects : null;
        if (table == null) {
            throw new HttpProblem(404, "A run has no such file.");
        }
        context.contentType("text/csv; charset=utf-8").header("Content-Disposition", "attachment; filename=" + name);
        table.copyTo(context.res().getOutputStream());
    }

    /** Stops the run, and removes its files. */
    void close() {
        Turn last;
        synchronized (this) {
            last = turn;
            turnNumber++;
        }
        last.stop(false);
        last.await();
        results.remove();
        rejects.remove();
    }
}
