package io.github.callpipe.internal.plan;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.value.ValueText;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A user-defined message about a row. {@code {field}} stands for one value and {@code {*}} for all values; other braces
 * are left unchanged.
 */
record RowMessageTemplate(String text) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([^{}]+)}");

    String format(List<String> names, @Nullable Object[] values) {
        return PLACEHOLDER.matcher(text).replaceAll(slot -> {
            List<Integer> field = NameMatch.bestMatches(slot.group(1), names);
            String all = slot.group(1).equals("*")
                    ? IntStream.range(0, names.size())
                            .mapToObj(i -> names.get(i) + " = " + value(values, i))
                            .collect(joining(", "))
                    : slot.group();
            return Matcher.quoteReplacement(field.size() == 1 ? value(values, field.get(0)) : all);
        });
    }

    private static String value(@Nullable Object[] values, int field) {
        Object value = field < values.length ? values[field] : null;
        return value == null ? "null" : ValueText.of(value);
    }
}
