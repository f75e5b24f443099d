package io.github.callpipe.internal.hop;

import io.github.callpipe.catalog.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Collects a job's steps as maps with the keys of a job file. An operation is merged into the last step where possible,
 * to keep the job short.
 */
final class ImportedSteps {
    /** These keys take effect after a step, in this order. */
    private static final List<String> POST_STEP_KEYS = List.of("say", "fail-if", "keep-if");

    private final List<Map<String, @Nullable Object>> steps = new ArrayList<>();
    private final Set<String> names = new HashSet<>();

    /** Returns the steps, or one step that does nothing if there are none, since a job needs at least one. */
    List<Map<String, @Nullable Object>> all() {
        return steps.isEmpty() ? List.of(noOpStep()) : steps;
    }

    String claimName(String name) {
        return Field.claim(name, names);
    }

    /**
     * Appends a step.
     *
     * @param guard the condition that selects the rows for which the step runs
     */
    void add(Map<String, @Nullable Object> step, TwoValuedCondition guard) {
        if (!guard.isAlways()) {
            step.put("when", guard.sqlIfTrue());
        }
        steps.add(step);
    }

    private static Map<String, @Nullable Object> noOpStep() {
        return new LinkedHashMap<>(Map.of("fields", Map.of()));
    }

    private Map<String, @Nullable Object> last() {
        return steps.get(steps.size() - 1);
    }

    /**
     * Adds an operation to the last fields step, or begins a new step if the last one already has this operation or a
     * later one.
     */
    void addFieldsOperation(String key, Object value) {
        if (value.equals(List.of()) || value.equals(Map.of())) {
            return;
        }
        Map<Object, Object> parts = new LinkedHashMap<>();
        if (!steps.isEmpty()
                && last().size() == 1
                && last().get("fields") instanceof Map<?, ?> earlier
                && earlier.keySet().stream()
                        .allMatch(part -> PipelineImporter.FIELDS_PARTS.indexOf(part)
                                < PipelineImporter.FIELDS_PARTS.indexOf(key))) {
            parts.putAll(earlier);
            steps.remove(steps.size() - 1);
        }
        parts.put(key, value);
        steps.add(new LinkedHashMap<>(Map.of("fields", parts)));
    }

    private boolean canMergeIntoLastStep(String key) {
        return !steps.isEmpty()
                && POST_STEP_KEYS.subList(POST_STEP_KEYS.indexOf(key), POST_STEP_KEYS.size()).stream()
                        .noneMatch(last()::containsKey);
    }

    private boolean lastStepHasCondition(TwoValuedCondition guard) {
        return Objects.equals(last().get("when"), guard.isAlways() ? null : guard.sqlIfTrue());
    }

    void say(String text, TwoValuedCondition guard) {
        if (!canMergeIntoLastStep("say") || !lastStepHasCondition(guard)) {
            add(noOpStep(), guard);
        }
        last().put("say", text);
    }

    void failIf(TwoValuedCondition guard, TwoValuedCondition condition, String message) {
        if (!canMergeIntoLastStep("fail-if")
                || !(lastStepHasCondition(guard) || lastStepHasCondition(TwoValuedCondition.ALWAYS))) {
            steps.add(noOpStep());
        }
        last().put("fail-if", (lastStepHasCondition(guard) ? condition : guard.and(condition)).sqlIfTrue());
        if (!message.isEmpty()) {
            last().put("fail-message", message);
        }
    }

    boolean hasFailIf() {
        return steps.stream().anyMatch(step -> step.containsKey("fail-if"));
    }

    void keepIf(TwoValuedCondition condition) {
        if (!canMergeIntoLastStep("keep-if")) {
            steps.add(noOpStep());
        }
        last().put("keep-if", condition.sqlIfTrue());
    }
}
