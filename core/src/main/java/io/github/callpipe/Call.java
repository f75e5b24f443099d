package io.github.callpipe;

import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A routine and how to call it: the short way to a {@link Job} of one step. Each setting does what the command's flag of that name does, and changes this object.
 * Only {@link #cancel} and {@link #abort} may be called from another thread.
 */
public final class Call {
    private Callpipe callpipe;
    private Step.OfCall step;

    /** The job's settings, as they were given. */
    private final List<UnaryOperator<Job>> settings = new ArrayList<>();

    private @Nullable Consumer<? super Row> rejects;
    private @Nullable Consumer<? super Row> noResult;
    private volatile @Nullable Run current;

    Call(Callpipe callpipe, String routine) {
        this.callpipe = callpipe;
        this.step = Step.call(routine);
    }

    /** Gives a parameter, by name or by position from 1, the value of this field. */
    public Call map(String parameter, String field) {
        step = step.map(parameter, field);
        return this;
    }

    /** Gives a parameter, by name or by position from 1, one value for all rows. */
    public Call arg(String parameter, @Nullable Object value) {
        step = step.arg(parameter, value);
        return this;
    }

    /** Chooses the procedure, where a function has the same name. */
    public Call procedure() {
        step = step.procedure();
        return this;
    }

    /** Chooses the function, where a procedure has the same name. */
    public Call function() {
        step = step.function();
        return this;
    }

    /** Declares the signature by hand: each parameter as {@code NAME:DIRECTION:TYPE}. */
    public Call params(String... declarations) {
        step = step.params(declarations);
        return this;
    }

    /** Names the field for a scalar result. The empty name drops it. */
    public Call result(String name) {
        step = step.result(name);
        return this;
    }

    public Call resultType(String type) {
        step = step.resultType(type);
        return this;
    }

    /** Takes the rows of this result set, from 1. */
    public Call resultSet(int number) {
        step = step.resultSet(number);
        return this;
    }

    /** Gives one row per call, with each result set as a list of maps in one of these fields. */
    public Call nest(String... names) {
        step = step.nest(names);
        return this;
    }

    /** Lists the result columns to keep: each as {@code NAME} or {@code NAME:TYPE}. */
    public Call fields(String... columns) {
        step = step.fields(columns);
        return this;
    }

    public Call useDefault(String parameter) {
        step = step.useDefault(parameter);
        return this;
    }

    public Call keepEmpty() {
        step = step.keepEmpty();
        return this;
    }

    public Call unnest() {
        step = step.unnest();
        return this;
    }

    public Call outValuesLast() {
        step = step.outValuesLast();
        return this;
    }

    public Call commitEvery(long rows) {
        // A number that is out of range is refused at once.
        long checked = Commit.every(rows).rows();
        return set(job -> job.commitEvery(checked));
    }

    public Call commitAtEnd() {
        return set(Job::commitAtEnd);
    }

    public Call dryRun() {
        return set(Job::dryRun);
    }

    public Call batch(int calls) {
        return set(job -> job.batch(calls));
    }

    public Call retries(int times) {
        return set(job -> job.retries(times));
    }

    public Call timeout(Duration eachCall) {
        return set(job -> job.timeout(eachCall));
    }

    /** Takes failing rows, with the {@code error_…} fields, so that the run goes on. */
    public Call rejects(Consumer<? super Row> consumer) {
        rejects = consumer;
        return this;
    }

    public Call maxRejects(long most) {
        return set(job -> job.maxRejects(most));
    }

    /**
     * Says what an error does.
     *
     * @param code an SQLSTATE, its class, or the database's own number; the narrowest wins
     * @param action {@code reject}, {@code retry} or {@code stop}
     */
    public Call onError(String code, String action) {
        return set(job -> job.onError(code, action));
    }

    /** Takes the input row of each call that gave nothing back. */
    public Call noResult(Consumer<? super Row> consumer) {
        noResult = consumer;
        return this;
    }

    /** Records progress under this name. Only {@link #run(Iterable)} takes one: a consumer cannot be served exactly once. */
    public Call checkpoint(String name) {
        return set(job -> job.checkpoint(name));
    }

    public Call startOver() {
        return set(Job::startOver);
    }

    /** Passes over the input before this row. The first row is 1. */
    public Call fromRow(long row) {
        return set(job -> job.fromRow(row));
    }

    public Call timeZone(String zone) {
        callpipe = callpipe.timeZone(zone);
        return this;
    }

    /** Takes Callpipe's notes and the server's notices. */
    public Call messages(Consumer<String> consumer) {
        callpipe = callpipe.listener(new Listener() {
            @Override
            public void note(Message note) {
                consumer.accept(note.in(Wording.java()));
            }

            @Override
            public void notice(long row, String text) {
                consumer.accept(row == 0 ? text : "row " + row + ": " + text);
            }
        });
        return this;
    }

    /** The job that this stands for, to be prepared or given further settings. */
    public Job job() {
        Job job = Job.of(step);
        for (UnaryOperator<Job> setting : settings) {
            job = setting.apply(job);
        }
        return job;
    }

    /** Calls the routine once, with the values of {@link #arg}. */
    public List<Row> once() {
        return newRun().list(Row.class);
    }

    /** Calls the routine for each row, and collects the output. After a failure that is lost: to keep it, use a consumer. */
    public List<Row> list(Iterable<? extends Map<String, ?>> rows) {
        return list(rows, Row.class);
    }

    /** As {@link #list(Iterable)}, from maps, records or beans, and into the type as {@link Sink#of(Class, Consumer)} does. */
    public <T> List<T> list(Iterable<?> rows, Class<T> type) {
        return newRun().from(Source.of(rows)).list(type);
    }

    /** See {@link Run#stream}. */
    public <T> Stream<T> stream(Iterable<?> rows, Class<T> type) {
        return newRun().from(Source.of(rows)).stream(type);
    }

    /** Calls the routine for each row, and hands over each output row once its work is committed. */
    public Summary run(Iterable<? extends Map<String, ?>> rows, Consumer<? super Row> output) {
        return newRun().from(Source.of(rows)).to(Sink.of(output)).execute();
    }

    /** Calls the routine for each row, and drops the output. */
    public Summary run(Iterable<? extends Map<String, ?>> rows) {
        return newRun().from(Source.of(rows)).execute();
    }

    /** Stops the run that is going on: cancels its statement, waits for it, and undoes what is not committed. */
    public void cancel() {
        Optional.ofNullable(current).ifPresent(Run::cancel);
    }

    /** Stops the run that is going on by dropping its connection. */
    public void abort() {
        Optional.ofNullable(current).ifPresent(Run::abort);
    }

    private Call set(UnaryOperator<Job> setting) {

        settings.add(setting);
        return this;
    }

    private Run newRun() {
        Run run = callpipe.newRun(job());
        Optional.ofNullable(rejects).map(Sink::of).ifPresent(run::rejects);
        Optional.ofNullable(noResult).map(Sink::of).ifPresent(run::noResult);
        current = run;
        return run;
    }
}
