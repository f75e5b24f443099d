package io.github.callpipe;

import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.util.List;
import java.util.stream.Stream;

/**
 * A job together with the catalog information that it needs. It holds no connection, and any number of threads may run
 * it at once. It does not notice changes to its routines or to the database's settings, so prepare the job again after
 * such a change.
 */
public final class PreparedJob {
    private final Callpipe callpipe;
    private final JobSpec job;
    private final CatalogCache catalogCache;

    PreparedJob(Callpipe callpipe, JobSpec job, CatalogCache catalogCache) {
        this.callpipe = callpipe;
        this.job = job;
        this.catalogCache = catalogCache;
    }

    /** Runs the job, and passes each output row to the sink once its work is committed. */
    public Summary run(Source input, Sink output) {
        return newRun().from(input).to(output).execute();
    }

    /** Runs the job, and discards the output. */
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

    /**
     * Creates a run to configure further. Use this for rejects, a listener, a query as input or no input at all, or to
     * be able to stop the run.
     */
    public Run newRun() {
        // The before-loop hook may create objects that belong to one run, such as a temporary function, so the cached
        // catalog is not reused.
        return new Run(
                callpipe,
                job,
                job.hooks().containsKey(Job.Hook.BEFORE_LOOP) ? new CatalogCache() : catalogCache,
                callpipe.listener());
    }
}
