package io.github.callpipe.internal.job;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A {@code fields} step, which needs no database. Its operations apply in the order of these components.
 *
 * @param names new names for the first fields, by position; the other fields are dropped
 * @param keep the fields to keep, in their new order, or an empty list to keep all fields
 */
public record FieldsSpec(
        List<String> names,
        List<KeptField> keep,
        List<String> drop,
        Map<String, String> rename,
        Map<String, @Nullable Object> add,
        List<Map<String, String>> convert)
        implements StepSpec {

    public record KeptField(String field, String name) {}

    /**
     * Returns whether the step leaves a row unchanged, and exists only to carry the conditions and messages that any
     * step may have.
     */
    public boolean isEmpty() {
        return names.isEmpty()
                && keep.isEmpty()
                && drop.isEmpty()
                && rename.isEmpty()
                && add.isEmpty()
                && convert.isEmpty();
    }

    @Override
    public Map<String, Object> toJobKeys() {
        return Map.of(
                "fields",
                List.of(
                        names,
                        keep.stream()
                                .map(keptField -> List.of(keptField.field(), keptField.name()))
                                .toList(),
                        drop,
                        new TreeMap<>(rename),
                        add,
                        convert.stream().map(TreeMap::new).toList()));
    }
}
