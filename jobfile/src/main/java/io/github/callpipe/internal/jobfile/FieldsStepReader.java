package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Step;
import io.github.callpipe.internal.hop.PipelineImporter;
import io.github.callpipe.internal.jobfile.settings.KeyEffect;
import io.github.callpipe.internal.message.Setting;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads a {@code fields} step. */
record FieldsStepReader(JobProblems findings, TemplateRenderer templates) {
    Step read(YamlNode node) {
        findings.allowedMembers(node, "a fields step", PipelineImporter.FIELDS_PARTS);
        Step.OfFields step = Step.reshape().names(texts(node.get("names")).toArray(String[]::new));
        for (YamlNode item : node.get("keep").items()) {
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
                findings.expectMapping(node.get("add"), "add"),
                (made, pair) -> made.add(pair.getKey(), templates.renderData(pair.getValue(), "add")));
        for (YamlNode item : node.get("convert").items()) {
            if (!findings.allowedMembers(item, "a conversion", Setting.CONVERT_KEYS)
                    .containsKey("name")) {
                findings.add(item.line(), "A conversion needs the name of its field.");
            }
            Map<String, String> how = pairs(item, "a conversion");
            how.keySet().retainAll(Setting.CONVERT_KEYS);
            step = step.convert(how.getOrDefault("name", ""), how);
        }
        return step;
    }

    private String text(YamlNode node) {
        if (node.isNull()) {
            findings.add(node.line(), "A name or a value is missing here.");
        }
        return requireNonNullElse(templates.renderText(node, "a field's name"), "");
    }

    private List<String> texts(YamlNode node) {
        return node.items().stream().map(this::text).toList();
    }

    private Map<String, String> pairs(YamlNode node, String what) {
        Map<String, String> pairs = new LinkedHashMap<>();
        findings.expectMapping(node, what).forEach((key, value) -> pairs.put(key, text(value)));
        return pairs;
    }
}
