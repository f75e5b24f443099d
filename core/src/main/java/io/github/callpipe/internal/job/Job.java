package io.github.callpipe.internal.job;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What to do with each row, and under which rules. Where rows come from and go to is the front end's part. */
public record Job(List<Named> steps, Map<Hook, String> hooks, Policy policy, Range range, boolean errorIfEmpty) {
    public record Named(String name, StepSpec spec) {}

    /** What is done to each row, by job keys. Stored checkpoints hold a digest of this. */
    public List<Map<String, Object>> keys() {
        Stream<Map<String, Object>> perRow = Stream.of(Hook.BEFORE_ITERATION, Hook.AFTER_ITERATION)
                .filter(hooks::containsKey)
                .map(hook -> Map.of(hook.word(), requireNonNull(hooks.get(hook))));
        return Stream.concat(steps.stream().map(step -> step.spec().keys()), perRow)
                .toList();
    }
}
