package io.github.callpipe;

import io.github.callpipe.internal.dialect.Answers;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.util.List;
import java.util.stream.Stream;

/**
 * A job with what the catalog said about it. It holds no connection, and any number of threads may run it at once. It does
 * not notice a change to its routines or to the database's settings: prepare the job again after one.
 */
public final class PreparedJob {
    private final Callpipe callpipe;
    private final JobSpec job;
    private final Answers answers;

    PreparedJob(Callpipe callpipe, JobSpec job, Answers answers) {
        this.callpipe = callpipe;
        this.job = job;
        this.answers = answers;
    }

    /** Hands each output row to the sink once its work is committed. */
    public Summary run(Source input, Sink output) {
        return newRun().from(input).to(output).execute();
    }

    /** Drops the output. */
    public Summary run(Source input) {
        return newRun().from(input).execute();
    }

    /** See {@link Run#list}. */
    public <T> List<T> list(Source input, Class<T> type) {
        return newRun().from(input).list(type);
    }

    /** See {@link Run#stream}. */
    public <T> Stream<T> stream(Source input, Class<T> type) {
        return newRun().from(input).stream(type);
    }

    /** For a run with rejects, a listener, a query or no input, or one that can be stopped. */
    public Run newRun() {
        // What that hook makes may be the run's own, such as a temporary function.
        return new Run(
                callpipe,
                job,
                job.hooks().containsKey(Job.Hook.BEFORE_LOOP) ? new Answers() : answers,
                callpipe.listener());
    }
}
