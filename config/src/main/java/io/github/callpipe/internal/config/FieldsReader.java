package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Step;
import io.github.callpipe.internal.pipeline.Pipeline;
import io.github.callpipe.internal.shared.Setting;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads a {@code fields} step. */
record FieldsReader(Findings findings, Templates templates) {
    Step read(Node node) {
        findings.members(node, "a fields step", Pipeline.FIELDS_PARTS);
        Step.OfFields step = Step.reshape().names(texts(node.get("names")).toArray(String[]::new));
        for (Node item : node.get("keep").items()) {
            Map<String, String> kept =
                    item.value() instanceof Map ? pairs(item, "keep") : Map.of(text(item), text(item));
            step = KeyEffect.each(step, kept, (made, pair) -> made.keep(pair.getKey(), pair.getValue()));
        }
        for (String field : texts(node.get("drop"))) {
            step = step.drop(field);
        }
        step = KeyEffect.each(
                step, pairs(node.get("rename"), "rename"), (made, pair) -> made.rename(pair.getKey(), pair.getValue()));
        step = KeyEffect.each(
                step,
                findings.mapping(node.get("add"), "add"),
                (made, pair) -> made.add(pair.getKey(), templates.data(pair.getValue(), "add")));
        for (Node item : node.get("convert").items()) {
            if (!findings.members(item, "a conversion", Setting.CONVERT_KEYS).containsKey("name")) {
                findings.add(item.line(), "A conversion needs the name of its field.");
            }
            Map<String, String> how = pairs(item, "a conversion");
            how.keySet().retainAll(Setting.CONVERT_KEYS);
            step = step.convert(how.getOrDefault("name", ""), how);
        }
        return step;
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
