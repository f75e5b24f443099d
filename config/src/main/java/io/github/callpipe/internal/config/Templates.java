package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.SqlSyntax;
import io.github.callpipe.internal.config.template.FreeMarker;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Renders the templates in a job's values. Text without template markup is returned as it is, without using the
 * template engine.
 */
final class Templates {
    private static final Pattern MARK = Pattern.compile("\\$(?=\\{)|<(?=/?[#@])");

    private final Map<String, Object> variables;
    private final Findings findings;

    /**
     * Creates a renderer.
     *
     * @param variables the values by name: strings, numbers, LocalDate, LocalDateTime, tables, and lists and maps
     *     of these types
     */
    Templates(Map<String, Object> variables, Findings findings) {
        this.variables = variables;
        this.findings = findings;
    }

    Templates in(Findings other) {
        return new Templates(variables, other);
    }

    /** Returns a template that renders as exactly this text. */
    static String escape(String text) {
        return MARK.matcher(text).replaceAll(mark -> Matcher.quoteReplacement("${'" + mark.group() + "'}"));
    }

    /** Returns null if the node is null or invalid. An invalid node is recorded as a problem. */
    @Nullable
    String text(Node node, String key) {
        return render(node, key, null);
    }

    /** Works like {@link #text}, but escapes each value so that it stays inside the surrounding SQL quotes. */
    @Nullable
    String sql(Node node, String key, Supplier<SqlSyntax> syntax) {
        return render(node, key, syntax);
    }

    /** Converts the node to plain Java values, rendering every string in it. */
    @Nullable
    Object data(Node node, String key) {
        return node.data(text -> requireNonNullElse(text(text, key), ""));
    }

    private @Nullable String render(Node node, String key, @Nullable Supplier<SqlSyntax> syntax) {
        if (!(node.value() instanceof String template)) {
            if (!node.isNull()) {
                findings.add(
                        node.line(),
                        key
                                + " takes one value, not a list or a mapping. Text that starts with { or [ needs quotes around it.");
            }
            return null;
        }
        if (!MARK.matcher(template).find()) {
            return template;
        }
        return findings.attempt(node.line(), () -> {
            List<String> values = new ArrayList<>();
            String rendered = FreeMarker.render(template, variables, syntax == null ? null : values, key);
            return syntax == null ? rendered : syntax.get().fill(rendered, values);
        });
    }
}
