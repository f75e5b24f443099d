package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Message;
import io.github.callpipe.Run;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.Site;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.workbench.Pause.State;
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
final class Turn implements Listener {
    private static final int MOST_NOTES = 100;
    private static final String NO_ROW = "\nNo row has run.";

    private final Site site;
    private final RunStore store;
    private final RunFolder folder;
    private final RunState state;
    private final Offer.Kind answer;
    private final StoredRows results;
    private final StoredRows rejects;
    private final Set<String> notes = Collections.synchronizedSet(new LinkedHashSet<>());
    private @Nullable Run engine;
    private boolean stopping;
    private volatile boolean reading = true;
    private volatile long rows;

    /**
     * Creates an attempt.
     *
     * @param state the run's state, which only this attempt may change from now on
     */
    Turn(Site site, RunStore store, RunFolder folder, RunState state, Offer.Kind answer) {
        this.site = site;
        this.store = store;
        this.folder = folder;
        this.state = state;
        this.answer = answer;
        this.results = folder.rows("results", state.results > 0 || state.rowsDone > state.rejects);
        this.rejects = folder.rows("rejects");
        notes.addAll(state.notes);
    }

    /**
     * Runs the attempt and records its outcome. If the outcome cannot be recorded, the run later counts as interrupted.
     */
    void take() throws IOException {
        Pause pause;
        try (Upload upload = state.fileName == null ? null : folder.input(state.fileName)) {
            Work work = Work.of(state.request, site, upload);
            Pause question = state.routine == null ? readThrough(work) : null;
            question = question != null ? question : store.exclusively(this::admit);
            pause = question != null ? question : run(work);
        } catch (CallpipeException e) {
            pause = Endings.of(e, state);
        } catch (IOException | RuntimeException e) {
            pause = Endings.of(Problem.failed(Words.cause(e), e), state);
        }
        end(state.pause != null ? state.pause : pause);
    }

    private void end(Pause pause) throws IOException {
        state.pause = pause;
        state.notes.addAll(notes());
        folder.save(state);
        if (pause.offers().isEmpty()) {
            folder.dropInput();
        }
    }

    /** Scans the input. Returns null if the run may begin, and otherwise the question or refusal for the user. */
    private @Nullable Pause readThrough(Work work) throws IOException {
        ReadThrough read = ReadThrough.of(work, count -> {
            rows = count;
            return !isStopping();
        });
        if (!read.isWhole()) {
            return new Pause(State.STOPPED, "Stopped." + NO_ROW, new Offer(Offer.Kind.RESUME, "Resume"));
        }
        folder.save(read.calls());
        state.routine = state.isDry() ? "" : work.routine();
        state.total = read.rowsToRun();
        state.withoutCall = read.rowsWithoutCall();
        String trouble = read.trouble();
        if (trouble == null || state.isDry()) {
            return null;
        }
        return !read.hasReadableRows() || (work.commitsOnce() && !work.setsAside())
                ? new Pause(State.REFUSED, trouble + NO_ROW)
                : new Pause(
                        State.ASKING,
                        trouble + NO_ROW,
                        new Offer(Offer.Kind.REJECT, "Reject those rows, and run the others"));
    }

    /**
     * Compares the remaining calls with those of other runs. The user's answer applies only to the runs that the user
     * was warned about, in the state that they had then.
     *
     * @return null if the run may proceed, in which case other runs can now see it
     */
    private @Nullable Pause admit() throws IOException {
        CallList all = folder.calls();
        BitSet skipped = CallList.rowsOf(state.skipped);
        Repeats repeats = Repeats.of(
                all.only(call -> all.firstRow(call) > state.through && !skipped.get(all.firstRow(call))),
                store.of(requireNonNull(state.routine)).stream()
                        .filter(other -> !other.folder().equals(folder))
                        .toList());
        boolean isAnswered = (answer == Offer.Kind.AGAIN || answer == Offer.Kind.REST)
                && repeats.turns().equals(state.told);
        if (!isAnswered && !state.accepted.containsAll(repeats.turns())) {
            state.told = repeats.turns();
            return repeats.question(state.fileName != null, !state.hasBegun);
        }
        if (isAnswered && answer == Offer.Kind.REST) {
            CallList made = repeats.calls().only(repeats.made()::get);
            state.skipped = made.rowNumbers();
            state.total -= made.rows();
        }
        state.accepted = repeats.turns();
        state.hasBegun = true;
        boolean wasFurther = state.mayBeFurther;
        state.mayBeFurther = !requireNonNull(state.routine).isEmpty();
        folder.save(state);
        state.mayBeFurther = wasFurther;
        return null;
    }

    private Pause run(Work work) throws IOException {
        Job job =
                state.skipped.isEmpty() ? work.plan().job() : work.plan().job().skipRows(state.skipped);
        results.recount();
        rejects.recount();
        return work.inSession(session -> {
            Run run = work.plan()
                    .database()
                    .newRun(state.isDry() ? job : job.resume())
                    .on(session)
                    .wording(work.wording())
                    .to(results);
            try (Source input = work.rows(this::note)) {
                Optional.ofNullable(input).ifPresent(run::from);
                if (!state.isDry()) {
                    run.checkpointByInput(folder.checkpointKey(), work::rowsOrOneCall, folder.path());
                }
                begins(state.setsAside ? run.rejects(rejects) : run);
                run.execute();
            } catch (CallpipeException e) {
                count();
                if (Endings.hasRun(e)) {
                    state.rowsDone =
                            Math.min(state.total, state.rowsDone + e.summary().rowsRead());
                    state.through = Math.max(state.through, e.nextRow() - 1);
                    state.mayBeFurther = e.nextRow() == 0 && !state.isDry();
                }
                throw e;
            }
            if (state.rejects > 0) {
                Runs.forgetCheckpoint(folder, session);
            }
            return requireNonNull(state.pause);
        });
    }

    private void count() {
        state.results = results.count();
        state.rejects = rejects.count();
    }

    @Override
    public void finished(long rejected) {
        count();
        state.rowsDone = state.total;
        state.through = Integer.MAX_VALUE;
        state.mayBeFurther = false;
        try {
            end(Endings.done(state, Math.max(0, rejected - state.rejects)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void begins(Run run) {
        engine = run.listener(this);
        rows = 0;
        reading = false;
        if (stopping) {
            run.cancel();
        }
    }

    synchronized void stop(boolean atOnce) {
        stopping = true;
        if (engine != null && atOnce) {
            engine.abort();
        } else if (engine != null) {
            engine.cancel();
        }
    }

    synchronized boolean isStopping() {
        return stopping;
    }

    boolean isReading() {
        return reading;
    }

    /** Returns the number of rows scanned so far or, once the run has begun, the number of rows sent. */
    long rows() {
        return rows;
    }

    Map<String, Long> counts() {
        return Map.of("results", results.count(), "rejects", rejects.count());
    }

    List<String> notes() {
        return List.of(notes.toArray(new String[0]));
    }

    @Override
    public void note(Message note) {
        if (notes.size() < MOST_NOTES) {
            notes.add(note.in(state.fileName == null ? PageWording.OF_FORM : PageWording.OF_FILE));
        }
    }

    @Override
    public void notice(long row, String text) {
        note(Message.of(row == 0 ? text : "row " + row + ": " + text));
    }

    @Override
    public void progress(long sent, double share) {
        rows = sent;
    }
}
