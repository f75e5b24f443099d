package io.github.callpipe.internal.job;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.value.Spelling;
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
 * @param per the fields by which consecutive rows are grouped into one row for the steps, or an empty list for no
 *     grouping
 * @param oncePer the fields of the key that the checkpoint records, or an empty list if the checkpoint records
 *     positions
 */
public record JobSpec(
        List<Named> steps,
        Map<Hook, String> hooks,
        Policy policy,
        Range range,
        boolean errorIfEmpty,
        Spelling spelling,
        @Nullable String outTable,
        List<String> per,
        List<String> oncePer,
        Pace pace) {
    public JobSpec {
        Problem.require(
                oncePer.isEmpty() || policy.checkpoint() != null,
                Setting.ONCE_PER,
                " records keys under a name, so it needs ",
                Setting.CHECKPOINT,
                ".");
    }

    public JobSpec in(Places places) {
        return new JobSpec(
                steps, hooks, policy, range, errorIfEmpty, spelling.in(places), outTable, per, oncePer, pace);
    }

    /**
     * A step with its unique name and its conditions.
     *
     * @param when the condition under which the step runs
     */
    public record Named(
            String name, StepSpec spec, @Nullable String when, Sequel sequel) {
        /** Returns whether anything is evaluated before or after the step itself. */
        public boolean hasConditions() {
            return when != null || !sequel.equals(Sequel.NONE);
        }

        private Map<String, Object> keys() {
            Map<String, Object> conditions = new TreeMap<>();
            Optional.ofNullable(when).ifPresent(condition -> conditions.put("when", condition));
            Optional.ofNullable(sequel.failIf()).ifPresent(condition -> conditions.put("fail-if", condition));
            Optional.ofNullable(sequel.keepIf()).ifPresent(condition -> conditions.put("keep-if", condition));
            Map<String, Object> keys = conditions.isEmpty() ? spec.keys() : new TreeMap<>(spec.keys());
            conditions.forEach(keys::put);
            return keys;
        }
    }

    /** Returns what is done to each row, expressed as job keys. Stored checkpoints hold a checksum of the result. */
    public List<Map<String, Object>> keys() {
        Stream<Map<String, Object>> perRow = Stream.of(Hook.BEFORE_ITERATION, Hook.AFTER_ITERATION)
                .filter(hooks::containsKey)
                .map(hook -> Map.of(hook.word(), requireNonNull(hooks.get(hook))));
        Stream<Map<String, Object>> stored = Stream.ofNullable(outTable).map(table -> Map.of("out-table", table));
        Stream<Map<String, Object>> grouped = per.isEmpty() ? Stream.empty() : Stream.of(Map.of("per", per));
        return Stream.of(steps.stream().map(Named::keys), perRow, stored, grouped)
                .flatMap(keys -> keys)
                .toList();
    }
}
