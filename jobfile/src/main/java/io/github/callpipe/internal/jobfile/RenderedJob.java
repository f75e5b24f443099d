package io.github.callpipe.internal.jobfile;

import io.github.callpipe.Job;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.jobfile.template.JobTableReference;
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
 * @param usedStepKeys the kinds of the job's steps, and the keys of the steps' settings
 * @param settings the settings that do not belong to a step
 * @param inlineRows the input rows written in the job, or null if there are none
 * @param lineByStepName the line number of each step, by step name
 */
record RenderedJob(
        Job steps,
        int stepCount,
        Map<Hook, String> jobHooks,
        Set<String> usedStepKeys,
        JobSettings settings,
        ConnectionSpec db,
        @Nullable List<Map<?, ?>> inlineRows,
        List<JobTableReference> sources,
        List<JobTableReference> targets,
        Map<String, Integer> lineByStepName,
        Function<String, ConnectionSpec> connections,
        Function<ConnectionSpec, Map<Hook, String>> hooksByConnection) {

    /** Returns the connection that a setting names, or the job's connection if the setting is absent. */
    ConnectionSpec connection(JobKey key) {
        String name = settings.text(key);
        return name == null ? db : connections.apply(name);
    }

    boolean hasInput() {
        return inlineRows != null
                || settings.has(JobKey.TIMES)
                || settings.has(JobKey.IN)
                || settings.has(JobKey.QUERY);
    }

    Job job() {
        return JobFactory.applyJobSettings(steps, settings);
    }

    /** Returns whether the output goes to a table on another connection, which cannot share a row's transaction. */
    boolean hasOutputTableOnOtherConnection() {
        return settings.has(JobKey.OUT_TABLE) && !connection(JobKey.OUT_DB).id().equals(db.id());
    }
}
