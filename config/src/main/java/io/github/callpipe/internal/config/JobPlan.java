package io.github.callpipe.internal.config;

import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A job with its templates rendered and its flags applied.
 *
 * @param settings those that are not a step's
 * @param rows those written in the job; null if there are none
 * @param lines the line of each step by its name
 */
record JobPlan(
        Job job,
        Settings settings,
        ConnectionSpec db,
        @Nullable List<Map<?, ?>> rows,
        List<Table> sources,
        List<Table> targets,
        Map<String, Integer> lines,
        Function<String, ConnectionSpec> connections,
        Function<ConnectionSpec, Map<Hook, String>> hooks) {

    /** The connection that a key names, else the job's. */
    ConnectionSpec connection(Key key) {
        String name = settings.text(key);
        return name == null ? db : connections.apply(name);
    }

    boolean hasInput() {
        return rows != null || settings.has(Key.TIMES) || settings.has(Key.IN) || settings.has(Key.QUERY);
    }
}
