package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A {@code select} step as the user specified it.
 *
 * @param sql one statement that returns rows, in which each {@code :field} is bound as a value
 * @param failsIfEmpty null to fail only if another step follows. It is left out of {@link #toJobKeys}, so that a
 *     checkpoint still resumes after it is added
 */
public record SelectSpec(
        String sql, ResultSpec results, @Nullable Boolean failsIfEmpty) implements StepSpec {
    public SelectSpec {
        JobErrors.require(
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

    /** Returns whether an input row fails when the statement finds nothing for it. */
    public boolean needsRow(boolean isLastStep) {
        return failsIfEmpty == null ? !isLastStep && !alwaysGivesRow(results) : failsIfEmpty;
    }

    @Override
    public Map<String, Object> toJobKeys() {
        Map<String, Object> keys = new LinkedHashMap<>(Map.of("select", sql));
        keys.putAll(results.toJobKeys());
        return keys;
    }
}
