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
 * @param steps a job that has only the steps, the hooks and the output table, and no other setting
 * @param stepCount how many steps could be read
 * @param jobHooks the hooks of the job and of its connection
 * @param used the kinds of the job's steps, and the keys of the steps' settings
 * @param settings the settings that do not belong to a step
 * @param rows the input rows written in the job, or null if there are none
 * @param lines the line number of each step, by step name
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

    /** Returns the connection that a setting names, or the job's connection if the setting is absent. */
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

    /** Returns whether the output goes to a table on another connection, which cannot share a row's transaction. */
    boolean hasOtherTable() {
        return settings.has(Key.OUT_TABLE) && !connection(Key.OUT_DB).id().equals(db.id());
    }
}
