package io.github.callpipe.internal.config;

import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.ValueText;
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
record Node(@Nullable Object value, boolean plain, int line) {
    static final Node NOTHING = new Node(null, true, 0);

    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d{1,4})?");

    /** Converts plain Java values to nodes. */
    static Node of(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return new Node(items.stream().map(Node::of).toList(), false, 0);
        } else if (value instanceof Map<?, ?> members) {
            Map<String, Node> nodes = new LinkedHashMap<>();
            members.forEach((key, member) -> nodes.put(String.valueOf(key), of(member)));
            return new Node(nodes, false, 0);
        }
        return new Node(value == null ? null : ValueText.of(value), !(value instanceof String), 0);
    }

    boolean isNull() {
        return value == null;
    }

    /** Returns the items of a list. A null value is an empty list, and any other value is a list of one item. */
    List<Node> items() {
        return value instanceof List<?> items
                ? items.stream().map(Node.class::cast).toList()
                : isNull() ? List.of() : List.of(this);
    }

    Map<String, Node> members() {
        Map<String, Node> members = new LinkedHashMap<>();
        if (value instanceof Map<?, ?> map) {
            map.forEach((key, member) -> members.put((String) key, (Node) member));
        }
        return members;
    }

    Node get(String key) {
        return value instanceof Map<?, ?> map && map.get(key) instanceof Node member ? member : NOTHING;
    }

    boolean has(String key) {
        return value instanceof Map<?, ?> map && map.containsKey(key);
    }

    /**
     * Converts the node to plain Java values. Only what JSON would read as a number or a boolean becomes one, so "007"
     * and "no" stay text.
     */
    @Nullable
    Object data(Function<Node, String> text) {
        if (value instanceof List) {
            return items().stream().map(item -> item.data(text)).toList();
        } else if (value instanceof Map) {
            Map<String, @Nullable Object> data = new LinkedHashMap<>();
            members().forEach((key, member) -> data.put(key, member.data(text)));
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
    Object data() {
        return data(node -> String.valueOf(node.value()));
    }
}
