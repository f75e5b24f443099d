package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.SqlSyntax;
import io.github.callpipe.Step;
import io.github.callpipe.internal.shared.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the value of a job key. */
record SettingsReader(JobText text, Templates templates, Supplier<SqlSyntax> syntax) {
    static final List<String> FIELD_KEYS = List.of("name", "type", "format", "length", "precision");

    void read(Key key, Node node, Settings into) {
        if (key.form() == Key.Form.PAIRS) {
            Map<String, @Nullable Object> pairs = new LinkedHashMap<>();
            // A scalar stays as it was written, since only its parameter's type decides how to parse it.
            text.findings
                    .mapping(node, key.word())
                    .forEach((name, value) -> pairs.put(
                            name,
                            value.value() instanceof String || key != Key.ARG
                                    ? templates.text(value, key.word())
                                    : templates.data(value, key.word())));
            into.put(key, pairs);
        } else if (key == Key.FIELD && !node.isNull()) {
            into.put(
                    key,
                    node.items().stream()
                            .map(this::field)
                            .flatMap(Stream::ofNullable)
                            .toList());
        } else if (key == Key.COUNTS && node.value() instanceof Map) {
            into.put(
                    key,
                    node.members().entrySet().stream()
                            .map(count -> count.getKey() + "="
                                    + requireNonNullElse(templates.text(count.getValue(), "counts"), count.getKey()))
                            .toList());
        } else if (key.form().repeats() && !node.isNull()) {
            into.put(key, List.of());
            node.items().forEach(item -> add(key, item, into));
        } else {
            add(key, node, into);
        }
    }

    private void add(Key key, Node node, Settings into) {
        String value =
                key.form() == Key.Form.SQL ? templates.sql(node, key.word(), syntax) : templates.text(node, key.word());
        if (value != null) {
            text.findings.attempt(node.line(), () -> {
                boolean isPath = (key.form() == Key.Form.PATH || key.form() == Key.Form.PATHS)
                        && !value.isEmpty()
                        && !value.equals("-");
                into.add(
                        key,
                        isPath ? text.folder().resolve(Settings.toPath(value)).toString() : value);
                return Jobs.checked(key, into);
            });
        }
    }

    private @Nullable Object field(Node node) {
        if (!(node.value() instanceof Map)) {
            String written = requireNonNullElse(templates.text(node, "field"), "");
            return text.findings.attempt(node.line(), () -> Step.call("").fields(written)) == null ? null : written;
        }
        text.findings.members(node, "a field", FIELD_KEYS);
        String name = templates.text(node.get("name"), "name");
        if (name == null) {
            text.findings.add(node.line(), "A field needs a name.");
            return null;
        }
        return new KeyEffect.ResultColumn(
                name,
                templates.text(node.get("type"), "type"),
                templates.text(node.get("format"), "format"),
                size(node, "length"),
                size(node, "precision"));
    }

    private @Nullable Integer size(Node field, String key) {
        String digits = templates.text(field.get(key), key);
        if (digits != null && !digits.matches("\\d{1,9}")) {
            text.findings.add(field.get(key).line(), key + " takes a whole number, not " + Words.quoted(digits) + ".");
            return null;
        }
        return digits == null ? null : Integer.valueOf(digits);
    }
}
