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
 * A value of a YAML file, with its place.
 *
 * @param value text, a list of nodes, a map of nodes, or null
 * @param plain whether it is text that stood without quotes, and so may mean a number or a truth value
 * @param line from 1; for a mapping's value, that of its key; 0 if it comes from no file
 */
record Node(@Nullable Object value, boolean plain, int line) {
    static final Node NOTHING = new Node(null, true, 0);

    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d{1,4})?");

    /** Plain Java values as nodes. */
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

    /** The items of a list; anything else but null is a list of one. */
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

    /** As plain Java values. Only what JSON would read as a number or a truth value is one: 007 and no stay text. */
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
