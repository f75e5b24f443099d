package io.github.callpipe.internal.jobfile;

import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A value in a YAML file, with its line number.
 *
 * @param value a string, a list of nodes, a map of nodes, or null
 * @param plain whether the value is unquoted text, which may therefore mean a number or a boolean
 * @param line the line number, from 1; a mapping's value has the line of its key, and a node from no file has 0
 */
record YamlNode(@Nullable Object value, boolean plain, int line) {
    static final YamlNode ABSENT = new YamlNode(null, true, 0);

    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d{1,4})?");

    /** Converts plain Java values to nodes. */
    static YamlNode of(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return new YamlNode(items.stream().map(YamlNode::of).toList(), false, 0);
        } else if (value instanceof Map<?, ?> members) {
            Map<String, YamlNode> nodes = new LinkedHashMap<>();
            members.forEach((key, member) -> nodes.put(String.valueOf(key), of(member)));
            return new YamlNode(nodes, false, 0);
        }
        return new YamlNode(value == null ? null : ValueText.of(value), !(value instanceof String), 0);
    }

    boolean isNull() {
        return value == null;
    }

    /** Returns the items of a list. A null value is an empty list, and any other value is a list of one item. */
    List<YamlNode> items() {
        return value instanceof List<?> items
                ? items.stream().map(YamlNode.class::cast).toList()
                : isNull() ? List.of() : List.of(this);
    }

    Map<String, YamlNode> members() {
        Map<String, YamlNode> members = new LinkedHashMap<>();
        if (value instanceof Map<?, ?> map) {
            map.forEach((key, member) -> members.put((String) key, (YamlNode) member));
        }
        return members;
    }

    YamlNode get(String key) {
        return value instanceof Map<?, ?> map && map.get(key) instanceof YamlNode member ? member : ABSENT;
    }

    boolean has(String key) {
        return value instanceof Map<?, ?> map && map.containsKey(key);
    }

    /**
     * Converts the node to plain Java values. Only what JSON would read as a number or a boolean becomes one, so "007"
     * and "no" stay text.
     */
    @Nullable
    Object toJavaValue(Function<YamlNode, String> text) {
        if (value instanceof List) {
            return items().stream().map(item -> item.toJavaValue(text)).toList();
        } else if (value instanceof Map) {
            Map<String, @Nullable Object> data = new LinkedHashMap<>();
            members().forEach((key, member) -> data.put(key, member.toJavaValue(text)));
            return data;
        }
        if (!(value instanceof String written)) {
            return null;
        }
        if (plain && written.length() < 1000 && NUMBER.matcher(written).matches()) {
            return Numbers.parse(written);
        }
        return plain && written.matches("true|false") ? (Object) Boolean.valueOf(written) : text.apply(this);
    }

    @Nullable
    Object toJavaValue() {
        return toJavaValue(node -> String.valueOf(node.value()));
    }
}
