package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.job.FieldsSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a {@code fields} step. */
record FieldsReader(Findings findings, Templates templates) {
    FieldsSpec read(Node step) {
        findings.members(step, "a fields step", FieldsSpec.KEYS);
        List<FieldsSpec.Kept> keep = new ArrayList<>();
        for (Node item : step.get("keep").items()) {
            (item.value() instanceof Map ? pairs(item, "keep") : Map.of(text(item), text(item)))
                    .forEach((field, name) -> keep.add(new FieldsSpec.Kept(field, name)));
        }
        Map<String, @Nullable Object> add = new LinkedHashMap<>();
        findings.mapping(step.get("add"), "add").forEach((name, value) -> add.put(name, templates.data(value, "add")));
        List<Map<String, String>> convert = new ArrayList<>();
        for (Node item : step.get("convert").items()) {
            if (!findings.members(item, "a conversion", FieldsSpec.CONVERT_KEYS).containsKey("name")) {
                findings.add(item.line(), "A conversion needs the name of its field.");
            }
            convert.add(pairs(item, "a conversion"));
        }
        return new FieldsSpec(
                texts(step.get("names")),
                keep,
                texts(step.get("drop")),
                pairs(step.get("rename"), "rename"),
                add,
                convert);
    }

    private String text(Node node) {
        if (node.isNull()) {
            findings.add(node.line(), "A name or a value is missing here.");
        }
        return requireNonNullElse(templates.text(node, "a field's name"), "");
    }

    private List<String> texts(Node node) {
        return node.items().stream().map(this::text).toList();
    }

    private Map<String, String> pairs(Node node, String what) {
        Map<String, String> pairs = new LinkedHashMap<>();
        findings.mapping(node, what).forEach((key, value) -> pairs.put(key, text(value)));
        return pairs;
    }
}
