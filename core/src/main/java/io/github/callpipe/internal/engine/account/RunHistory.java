package io.github.callpipe.internal.engine.account;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Checkpoints;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes a run, and the earlier runs that it resumes or retries. */
public final class RunHistory {
    private List<Checkpoints.PastRun> earlier = List.of();
    private long number = 1;
    private @Nullable Instant started;
    private Checkpoints.Purpose purpose = Checkpoints.Purpose.START;
    private @Nullable String user;
    private Supplier<List<Checkpoints.Input>> inputs = List::of;
    private Checkpoints.@Nullable End end;

    public void start(Instant time, Supplier<List<Checkpoints.Input>> ofRun) {
        started = time;
        inputs = ofRun;
    }

    public boolean hasStarted() {
        return started != null;
    }

    public void setUser(@Nullable String databaseUser) {
        user = databaseUser;
    }

    /**
     * Places the run in its checkpoint's history.
     *
     * @param ofJob the earlier runs of the same job, oldest first
     * @param logged the run's number in the checkpoint's log, or 0 if the checkpoint has no log
     */
    public void follow(List<Checkpoints.PastRun> ofJob, Checkpoints.Purpose why, long logged) {
        earlier = ofJob;
        purpose = why;
        number = logged > 0
                ? logged
                : ofJob.isEmpty() ? 1 : ofJob.get(ofJob.size() - 1).number() + 1;
    }

    public void end(Checkpoints.End outcome) {
        end = outcome;
    }

    public Checkpoints.PastRun current() {
        long first = earlier.isEmpty() ? number : earlier.get(0).number();
        return new Checkpoints.PastRun(
                number, requireNonNull(started), end, new Checkpoints.Origin(purpose, first, user, inputs.get()));
    }

    /** Returns the runs, oldest first, or an empty list if the run never started. */
    public List<Checkpoints.PastRun> all() {
        return !hasStarted()
                ? List.of()
                : Stream.concat(earlier.stream(), Stream.of(current())).toList();
    }
}
