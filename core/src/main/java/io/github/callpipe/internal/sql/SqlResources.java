package io.github.callpipe.internal.sql;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads SQL from the resource files that are stored next to a class. */
public final class SqlResources {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([a-z ]+)}");

    private static final Pattern COMMENT_LINE = Pattern.compile("(?m)^ *--.*\n");
    private static final Map<List<Object>, String> CACHE = new ConcurrentHashMap<>();

    private SqlResources() {}

    public static String load(Class<?> owner, String name) {
        return CACHE.computeIfAbsent(List.of(owner, name), key -> read(owner, name));
    }

    private static String read(Class<?> owner, String name) {
        try (InputStream in = requireNonNull(owner.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Removes the SQL's comment lines, and replaces each {placeholder}. The inserted text is not scanned for further
     * placeholders.
     */
    public static String fillPlaceholders(String sql, Map<String, String> slots) {
        return PLACEHOLDER
                .matcher(COMMENT_LINE.matcher(sql).replaceAll(""))
                .replaceAll(slot -> Matcher.quoteReplacement(slots.get(slot.group(1))));
    }
}
