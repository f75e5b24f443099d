package io.github.callpipe.internal.config;

import io.github.callpipe.Job;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.config.template.Table;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A job with its templates rendered and its flags applied.
 *
 * @param steps with the hooks and the output table, and no other setting
 * @param stepCount how many steps could be read
 * @param jobHooks those of the job and its connection
 * @param used the kinds of its steps, and the keys of their settings
 * @param settings those that are not a step's
 * @param rows those written in the job; null if there are none
 * @param lines the line of each step by its name
 */
record JobPlan(
        Job steps,
        int stepCount,
        Map<Hook, String> jobHooks,
        Set<String> used,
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

    Job job() {
        return Jobs.job(steps, settings);
    }

    /** Whether the output goes into a table on another connection, which cannot be part of a row's work. */
    boolean hasOtherTable() {
        return settings.has(Key.OUT_TABLE) && !connection(Key.OUT_DB).id().equals(db.id());
    }
}
