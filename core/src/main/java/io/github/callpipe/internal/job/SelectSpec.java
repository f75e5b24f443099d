package io.github.callpipe.internal.job;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * @param sql one statement that gives rows, with {@code :field} bound as a value
 * @param failsIfEmpty null to fail only where a step follows. It is no part of {@link #keys}, so that a checkpoint resumes once it is added
 */
public record SelectSpec(
        String sql, ResultSpec results, @Nullable Boolean failsIfEmpty) implements StepSpec {
    public SelectSpec {
        Problem.require(
                failsIfEmpty == null || !alwaysGivesRow(results),
                Setting.IF_EMPTY,
                " can be used with neither ",
                Setting.KEEP_EMPTY,
                " nor ",
                Setting.NEST,
                ", which pass the row on.");
    }

    private static boolean alwaysGivesRow(ResultSpec results) {
        return results.keepEmpty() || !results.nest().isEmpty();
    }

    /** Whether a row for which it finds nothing fails. */
    public boolean needsRow(boolean isLastStep) {
        return failsIfEmpty == null ? !isLastStep && !alwaysGivesRow(results) : failsIfEmpty;
    }

    @Override
    public Map<String, Object> keys() {
        Map<String, Object> keys = new LinkedHashMap<>(Map.of("select", sql));
        keys.putAll(results.keys());
        return keys;
    }
}
