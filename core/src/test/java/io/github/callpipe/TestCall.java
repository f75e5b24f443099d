package io.github.callpipe;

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

/** A job of one call and its run, as one chain of settings, which keeps tests short. */
public final class TestCall {
    private Callpipe callpipe;
    private Step.OfCall step;

    private final List<UnaryOperator<Job>> settings = new ArrayList<>();

    private @Nullable Consumer<? super Row> rejects;
    private @Nullable Consumer<? super Row> noResult;
    private volatile @Nullable Run current;

    public static TestCall of(Callpipe callpipe, String routine) {
        return new TestCall(callpipe, routine);
    }

    private TestCall(Callpipe callpipe, String routine) {
        this.callpipe = callpipe;
        this.step = Step.call(routine);
    }

    public TestCall map(String parameter, String field) {
        step = step.map(parameter, field);
        return this;
    }

    public TestCall arg(String parameter, @Nullable Object value) {
        step = step.arg(parameter, value);
        return this;
    }

    public TestCall procedure() {
        step = step.procedure();
        return this;
    }

    public TestCall function() {
        step = step.function();
        return this;
    }

    public TestCall params(String... declarations) {
        step = step.params(declarations);
        return this;
    }

    public TestCall result(String name) {
        step = step.result(name);
        return this;
    }

    public TestCall resultType(String type) {
        step = step.resultType(type);
        return this;
    }

    public TestCall resultSet(int number) {
        step = step.resultSet(number);
        return this;
    }

    public TestCall nest(String... names) {
        step = step.nest(names);
        return this;
    }

    public TestCall fields(String... columns) {
        step = step.fields(columns);
        return this;
    }

    public TestCall keepEmpty() {
        step = step.keepEmpty();
        return this;
    }

    public TestCall unnest() {
        step = step.unnest();
        return this;
    }

    public TestCall outValuesLast() {
        step = step.outValuesLast();
        return this;
    }

    public TestCall commitEvery(long rows) {
        return set(job -> job.commitEvery(rows));
    }

    public TestCall commitAtEnd() {
        return set(Job::commitAtEnd);
    }

    public TestCall dryRun() {
        return set(Job::dryRun);
    }

    public TestCall batch(int calls) {
        return set(job -> job.batch(calls));
    }

    public TestCall retries(int times) {
        return set(job -> job.retries(times));
    }

    public TestCall timeout(Duration eachCall) {
        return set(job -> job.timeout(eachCall));
    }

    public TestCall rejects(Consumer<? super Row> consumer) {
        rejects = consumer;
        return this;
    }

    public TestCall maxRejects(long most) {
        return set(job -> job.maxRejects(most));
    }

    public TestCall onError(String code, String action) {
        return set(job -> job.onError(code, action));
    }

    public TestCall noResult(Consumer<? super Row> consumer) {
        noResult = consumer;
        return this;
    }

    public TestCall checkpoint(String name) {
        return set(job -> job.checkpoint(name));
    }

    public TestCall startOver() {
        return set(Job::startOver);
    }

    public TestCall fromRow(long row) {
        return set(job -> job.fromRow(row));
    }

    public TestCall timeZone(String zone) {
        callpipe = callpipe.timeZone(zone);
        return this;
    }

    public TestCall messages(Consumer<String> consumer) {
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

    public Job job() {
        Job job = Job.of(step);
        for (UnaryOperator<Job> setting : settings) {
            job = setting.apply(job);
        }
        return job;
    }

    public List<Row> once() {
        return newRun().list(Row.class);
    }

    public List<Row> list(Iterable<? extends Map<String, ?>> rows) {
        return list(rows, Row.class);
    }

    public <T> List<T> list(Iterable<?> rows, Class<T> type) {
        return newRun().from(Source.of(rows)).list(type);
    }

    public <T> Stream<T> stream(Iterable<?> rows, Class<T> type) {
        return newRun().from(Source.of(rows)).stream(type);
    }

    public Summary run(Iterable<? extends Map<String, ?>> rows, Consumer<? super Row> output) {
        return newRun().from(Source.of(rows)).to(Sink.of(output)).execute();
    }

    public Summary run(Iterable<? extends Map<String, ?>> rows) {
        return newRun().from(Source.of(rows)).execute();
    }

    public void cancel() {
        Optional.ofNullable(current).ifPresent(Run::cancel);
    }

    public void abort() {
        Optional.ofNullable(current).ifPresent(Run::abort);
    }

    private TestCall set(UnaryOperator<Job> setting) {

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
