package io.github.callpipe.internal.job;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Defines what to do with each row, and under which rules. The front end decides where rows come from and go to.
 *
 * @param outTable a table on the job's own connection, which receives the output as part of each row's work
 * @param groupByFields the fields by which consecutive rows are grouped into one row for the steps, or an empty list for no
 *     grouping
 * @param oncePer the fields of the key that the checkpoint records, or an empty list if the checkpoint records
 *     positions
 * @param sums the input fields for which the run keeps control totals
 */
public record JobSpec(
        List<NamedStep> steps,
        Map<Hook, String> hooks,
        CommitAndFailureSettings policy,
        InputRange range,
        boolean errorIfEmpty,
        InputValueFormat spelling,
        @Nullable String outTable,
        List<String> groupByFields,
        List<String> oncePer,
        List<String> sums,
        ThrottleSettings throttleSettings) {
    public JobSpec {
        JobErrors.require(
                oncePer.isEmpty() || policy.checkpoint() != null,
                Setting.ONCE_PER,
                " records keys under a name, so it needs ",
                Setting.CHECKPOINT,
                ".");
    }

    public JobSpec withInputPlaces(RowLocations rowLocations) {
        return new JobSpec(
                steps,
                hooks,
                policy,
                range,
                errorIfEmpty,
                spelling.forInputFiles(rowLocations),
                outTable,
                groupByFields,
                oncePer,
                sums,
                throttleSettings);
    }

    /**
     * A step with its unique name and its conditions.
     *
     * @param when the condition under which the step runs
     */
    public record NamedStep(
            String name, StepSpec spec, @Nullable String when, StepOutputRules outputRules) {
        /** Returns whether anything is evaluated before or after the step itself. */
        public boolean hasConditions() {
            return when != null || !outputRules.equals(StepOutputRules.NONE);
        }

        private Map<String, Object> toJobKeys() {
            Map<String, Object> conditions = new TreeMap<>();
            Optional.ofNullable(when).ifPresent(condition -> conditions.put("when", condition));
            Optional.ofNullable(outputRules.failIf()).ifPresent(condition -> conditions.put("fail-if", condition));
            Optional.ofNullable(outputRules.keepIf()).ifPresent(condition -> conditions.put("keep-if", condition));
            Map<String, Object> keys = conditions.isEmpty() ? spec.toJobKeys() : new TreeMap<>(spec.toJobKeys());
            conditions.forEach(keys::put);
            return keys;
        }
    }

    /** Returns what is done to each row, expressed as job keys. Stored checkpoints hold a checksum of the result. */
    public List<Map<String, Object>> toJobKeys() {
        Stream<Map<String, Object>> perRow = Stream.of(Hook.BEFORE_ITERATION, Hook.AFTER_ITERATION)
                .filter(hooks::containsKey)
                .map(hook -> Map.of(hook.word(), requireNonNull(hooks.get(hook))));
        Stream<Map<String, Object>> stored = Stream.ofNullable(outTable).map(table -> Map.of("out-table", table));
        Stream<Map<String, Object>> grouped =
                groupByFields.isEmpty() ? Stream.empty() : Stream.of(Map.of("per", groupByFields));
        return Stream.of(steps.stream().map(NamedStep::toJobKeys), perRow, stored, grouped)
                .flatMap(keys -> keys)
                .toList();
    }
}
