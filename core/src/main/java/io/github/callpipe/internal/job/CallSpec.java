package io.github.callpipe.internal.job;

import io.github.callpipe.catalog.Routine;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A {@code call} step as the user specified it.
 *
 * @param fieldsByParameter maps a parameter (by name or position) to an input field
 * @param constantsByParameter maps a parameter (by name or position) to a value for every row
 * @param outputNamesByParameter maps an OUT parameter (by name or position) to the name of its output field
 * @param matchesByName whether a parameter takes the field of the same name
 * @param defaultedParameters the parameters that take no field. They are left out of {@link #toJobKeys}, so that a checkpoint still
 *     resumes after they are added
 * @param argumentTypes the argument types in order, which select an overload, or null. They are left out of {@link #toJobKeys}
 * @param params a signature declared by hand, or null to read it from the catalog
 */
public record CallSpec(
        String routine,
        Routine.@Nullable Kind kind,
        Map<String, String> fieldsByParameter,
        Map<String, @Nullable Object> constantsByParameter,
        Map<String, String> outputNamesByParameter,
        boolean matchesByName,
        List<String> defaultedParameters,
        @Nullable List<String> argumentTypes,
        @Nullable List<ParamSpec> params,
        ResultSpec results)
        implements StepSpec {
    @Override
    public Map<String, Object> toJobKeys() {
        Map<String, Object> keys = new LinkedHashMap<>();
        keys.put("call", routine);
        if (kind != null) {
            keys.put("kind", kind.word());
        }
        if (!fieldsByParameter.isEmpty()) {
            keys.put("map", new TreeMap<>(fieldsByParameter));
        }
        if (!constantsByParameter.isEmpty()) {
            keys.put("arg", new TreeMap<>(constantsByParameter));
        }
        if (!outputNamesByParameter.isEmpty()) {
            keys.put("as", new TreeMap<>(outputNamesByParameter));
        }
        if (!matchesByName) {
            keys.put("no-match", true);
        }
        if (params != null) {
            keys.put("param", params.stream().map(ParamSpec::text).toList());
        }
        keys.putAll(results.toJobKeys());
        return keys;
    }
}
