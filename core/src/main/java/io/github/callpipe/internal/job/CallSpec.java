package io.github.callpipe.internal.job;

import io.github.callpipe.catalog.Routine;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A {@code call} step as the user gave it.
 *
 * @param map parameter (name or position) to input field
 * @param arg parameter (name or position) to a value for every row
 * @param as OUT parameter (name or position) to the name of its field
 * @param matches whether a parameter takes the field of its name
 * @param defaults the parameters that are to go without a field. They are no part of {@link #keys}, so that a checkpoint resumes once they are added
 * @param types those of the arguments in turn, which choose among overloads; or null. They are no part of {@link #keys}
 * @param params a signature declared by hand, or null to ask the catalog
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
