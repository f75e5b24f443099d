package io.github.callpipe.internal.job;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.internal.value.Spelling;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to do with each row, and under which rules. Where rows come from and go to is the front end's part.
 *
 * @param outTable a table on the job's own connection, which takes the output as part of each row's work
 */
public record JobSpec(
        List<Named> steps,
        Map<Hook, String> hooks,
        Policy policy,
        Range range,
        boolean errorIfEmpty,
        Spelling spelling,
        @Nullable String outTable) {
    public record Named(String name, StepSpec spec) {}

    /** What is done to each row, by job keys. Stored checkpoints hold a digest of this. */
    public List<Map<String, Object>> keys() {
        Stream<Map<String, Object>> perRow = Stream.of(Hook.BEFORE_ITERATION, Hook.AFTER_ITERATION)
                .filter(hooks::containsKey)
                .map(hook -> Map.of(hook.word(), requireNonNull(hooks.get(hook))));
        Stream<Map<String, Object>> stored = Stream.ofNullable(outTable).map(table -> Map.of("out-table", table));
        return Stream.of(steps.stream().map(step -> step.spec().keys()), perRow, stored)
                .flatMap(keys -> keys)
                .toList();
    }
}
