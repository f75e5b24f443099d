package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.SqlSyntax;
import io.github.callpipe.Step;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.jobfile.settings.KeyEffect;
import io.github.callpipe.internal.message.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the value of a job key. */
record SettingsReader(JobText text, TemplateRenderer templates, Supplier<SqlSyntax> syntax) {
    static final List<String> FIELD_KEYS = List.of("name", "type", "format", "length", "precision");

    void read(JobKey key, YamlNode node, JobSettings into) {
        if (key.valueType() == JobKey.ValueType.PAIRS) {
            Map<String, @Nullable Object> pairs = new LinkedHashMap<>();
            // A scalar stays as it was written, since only its parameter's type decides how to parse it.
            text.findings
                    .expectMapping(node, key.keyName())
                    .forEach((name, value) -> pairs.put(
                            name,
                            value.value() instanceof String || key != JobKey.ARG
                                    ? templates.renderText(value, key.keyName())
                                    : templates.renderData(value, key.keyName())));
            into.put(key, pairs);
        } else if (key == JobKey.FIELD && !node.isNull()) {
            into.put(
                    key,
                    node.items().stream()
                            .map(this::field)
                            .flatMap(Stream::ofNullable)
                            .toList());
        } else if (key == JobKey.COUNTS && node.value() instanceof Map) {
            into.put(
                    key,
                    node.members().entrySet().stream()
                            .map(count -> count.getKey() + "="
                                    + requireNonNullElse(
                                            templates.renderText(count.getValue(), "counts"), count.getKey()))
                            .toList());
        } else if (key.valueType().isRepeatable() && !node.isNull()) {
            into.put(key, List.of());
            node.items().forEach(item -> add(key, item, into));
        } else {
            add(key, node, into);
        }
    }

    private void add(JobKey key, YamlNode node, JobSettings into) {
        String value = key.valueType() == JobKey.ValueType.SQL
                ? templates.renderSql(node, key.keyName(), syntax)
                : templates.renderText(node, key.keyName());
        if (value != null) {
            text.findings.runOrRecord(node.line(), () -> {
                boolean isPath = (key.valueType() == JobKey.ValueType.PATH || key.valueType() == JobKey.ValueType.PATHS)
                        && !value.isEmpty()
                        && !value.equals("-");
                into.add(
                        key,
                        isPath
                                ? text.baseFolder()
                                        .resolve(JobSettings.toPath(value))
                                        .toString()
                                : value);
                return JobFactory.validateAlone(key, into);
            });
        }
    }

    private @Nullable Object field(YamlNode node) {
        if (!(node.value() instanceof Map)) {
            String written = requireNonNullElse(templates.renderText(node, "field"), "");
            return text.findings.runOrRecord(node.line(), () -> Step.call("").fields(written)) == null ? null : written;
        }
        text.findings.allowedMembers(node, "a field", FIELD_KEYS);
        String name = templates.renderText(node.get("name"), "name");
        if (name == null) {
            text.findings.add(node.line(), "A field needs a name.");
            return null;
        }
        return new KeyEffect.ResultColumn(
                name,
                templates.renderText(node.get("type"), "type"),
                templates.renderText(node.get("format"), "format"),
                size(node, "length"),
                size(node, "precision"));
    }

    private @Nullable Integer size(YamlNode field, String key) {
        String digits = templates.renderText(field.get(key), key);
        if (digits != null && !digits.matches("\\d{1,9}")) {
            text.findings.add(field.get(key).line(), key + " takes a whole number, not " + Words.quoted(digits) + ".");
            return null;
        }
        return digits == null ? null : Integer.valueOf(digits);
    }
}
