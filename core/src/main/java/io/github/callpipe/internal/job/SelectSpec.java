package io.github.callpipe.internal.job;

import java.util.LinkedHashMap;
import java.util.Map;

/** @param sql one statement that gives rows, with {@code :field} bound as a value */
public record SelectSpec(String sql, ResultSpec results) implements StepSpec {
    @Override
    public Map<String, Object> keys() {
        Map<String, Object> keys = new LinkedHashMap<>(Map.of("select", sql));
        keys.putAll(results.keys());
        return keys;
    }
}
