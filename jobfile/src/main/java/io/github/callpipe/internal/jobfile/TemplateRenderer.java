package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.SqlSyntax;
import io.github.callpipe.internal.jobfile.template.FreeMarkerEngine;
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
final class TemplateRenderer {
    private static final Pattern TEMPLATE_MARKUP = Pattern.compile("\\$(?=\\{)|<(?=/?[#@])");

    private final Map<String, Object> variables;
    private final JobProblems jobProblems;

    /**
     * Creates a renderer.
     *
     * @param variables the values by name: strings, numbers, LocalDate, LocalDateTime, tables, and lists and maps
     *     of these types
     */
    TemplateRenderer(Map<String, Object> variables, JobProblems jobProblems) {
        this.variables = variables;
        this.jobProblems = jobProblems;
    }

    TemplateRenderer reportingTo(JobProblems other) {
        return new TemplateRenderer(variables, other);
    }

    /** Returns a template that renders as exactly this text. */
    static String escape(String text) {
        return TEMPLATE_MARKUP.matcher(text).replaceAll(mark -> Matcher.quoteReplacement("${'" + mark.group() + "'}"));
    }

    /** Returns null if the node is null or invalid. An invalid node is recorded as a problem. */
    @Nullable
    String renderText(YamlNode node, String key) {
        return render(node, key, null);
    }

    /** Works like {@link #renderText}, but escapes each value so that it stays inside the surrounding SQL quotes. */
    @Nullable
    String renderSql(YamlNode node, String key, Supplier<SqlSyntax> syntax) {
        return render(node, key, syntax);
    }

    /** Converts the node to plain Java values, rendering every string in it. */
    @Nullable
    Object renderData(YamlNode node, String key) {
        return node.toJavaValue(text -> requireNonNullElse(renderText(text, key), ""));
    }

    private @Nullable String render(YamlNode node, String key, @Nullable Supplier<SqlSyntax> syntax) {
        if (!(node.value() instanceof String template)) {
            if (!node.isNull()) {
                jobProblems.add(
                        node.line(),
                        key
                                + " takes one value, not a list or a mapping. Text that starts with { or [ needs quotes around it.");
            }
            return null;
        }
        if (!TEMPLATE_MARKUP.matcher(template).find()) {
            return template;
        }
        return jobProblems.runOrRecord(node.line(), () -> {
            List<String> values = new ArrayList<>();
            String rendered = FreeMarkerEngine.render(template, variables, syntax == null ? null : values, key);
            return syntax == null ? rendered : syntax.get().fill(rendered, values);
        });
    }
}
