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

/** Renders the texts of a job. One without any template mark is left as it is, and costs nothing. */
final class Templates {
    private static final Pattern MARK = Pattern.compile("\\$(?=\\{)|<(?=/?[#@])");

    private final Map<String, Object> variables;
    private final Findings findings;

    /** @param variables texts, numbers, LocalDate, LocalDateTime, tables, and lists and maps of those */
    Templates(Map<String, Object> variables, Findings findings) {
        this.variables = variables;
        this.findings = findings;
    }

    Templates in(Findings other) {
        return new Templates(variables, other);
    }

    /** The template that renders as this text. */
    static String escape(String text) {
        return MARK.matcher(text).replaceAll(mark -> Matcher.quoteReplacement("${'" + mark.group() + "'}"));
    }

    /** @return null if the node is null, or at fault, which is then noted */
    @Nullable
    String text(Node node, String key) {
        return render(node, key, null);
    }

    /** As {@link #text}, but a value stays inside the quotes that it stands in. */
    @Nullable
    String sql(Node node, String key, Supplier<SqlSyntax> syntax) {
        return render(node, key, syntax);
    }

    /** With each text in it rendered. */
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
