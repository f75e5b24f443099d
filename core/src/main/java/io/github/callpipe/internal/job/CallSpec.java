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
 * @param map maps a parameter (by name or position) to an input field
 * @param arg maps a parameter (by name or position) to a value for every row
 * @param as maps an OUT parameter (by name or position) to the name of its output field
 * @param matches whether a parameter takes the field of the same name
 * @param defaults the parameters that take no field. They are left out of {@link #keys}, so that a checkpoint still
 *     resumes after they are added
 * @param types the argument types in order, which select an overload, or null. They are left out of {@link #keys}
 * @param params a signature declared by hand, or null to read it from the catalog
 */
public record CallSpec(
        String routine,
        Routine.@Nullable Kind kind,
        Map<String, String> map,
        Map<String, @Nullable Object> arg,
        Map<String, String> as,
        boolean matches,
        List<String> defaults,
        @Nullable List<String> types,
        @Nullable List<ParamSpec> params,
        ResultSpec results)
        implements StepSpec {
    @Override
    public Map<String, Object> keys() {
        Map<String, Object> keys = new LinkedHashMap<>();
        keys.put("call", routine);
        if (kind != null) {
            keys.put("kind", kind.word());
        }
        if (!map.isEmpty()) {
            keys.put("map", new TreeMap<>(map));
        }
        if (!arg.isEmpty()) {
            keys.put("arg", new TreeMap<>(arg));
        }
        if (!as.isEmpty()) {
            keys.put("as", new TreeMap<>(as));
        }
        if (!matches) {
            keys.put("no-match", true);
        }
        if (params != null) {
            keys.put("param", params.stream().map(ParamSpec::text).toList());
        }
        keys.putAll(results.keys());
        return keys;
    }
}
