package io.github.callpipe.internal.hop;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Holds a pipeline's variables, and either turns text that uses them into a job template or substitutes their values at
 * once.
 */
final class PipelineVariables {
    private static final Pattern VARIABLE_REFERENCE =
            Pattern.compile("\\$\\{([^}]+)}|%%([^%]+)%%|\\$\\[([\\p{XDigit}, ]+)]|#\\{([^}]*)}");
    private static final int MAX_DEPTH = 20;
    private static final int MAX_LENGTH = 1 << 24;

    private final Map<String, String> values;
    private final PipelineImporter.PipelineImportOptions pipelineImportOptions;
    private final Map<String, Object> jobVariables = new LinkedHashMap<>();

    /** The values of these variables have been written into the job. */
    private final Set<String> inlinedNames = new TreeSet<>();

    PipelineVariables(Map<String, String> values, PipelineImporter.PipelineImportOptions pipelineImportOptions) {
        this.values = values;
        this.pipelineImportOptions = pipelineImportOptions;
    }

    /** Returns the content of the job's {@code variables} section. */
    Map<String, Object> jobVariables() {
        return jobVariables;
    }

    /**
     * Returns the user's variables whose values were written into the job, so that {@code --var} cannot change them
     * everywhere once the job is printed.
     */
    List<String> inlinedNames() {
        return inlinedNames.stream()
                .filter(name -> !name.startsWith("Internal.") && !name.equals("PROJECT_HOME"))
                .toList();
    }

    /** Returns whether a variable in the text has a value that contains a single quote. */
    boolean hasValueWithQuote(String text) {
        return fill(text, plain -> "", name -> find(name).orElse("")).contains("'");
    }

    String escapeAsTemplate(String text) {
        return pipelineImportOptions.escape().apply(text);
    }

    /** Returns a template in which the pipeline's variables become job variables, where a job allows their names. */
    String toTemplate(String text) {
        return fill(text, this::escapeAsTemplate, this::reference);
    }

    private String reference(String name) {
        boolean isSecret = !pipelineImportOptions.withPasswords() && name.matches("(?i).*(passw|pwd|secret|token).*");
        String value = isSecret ? environmentReference(name) : toInlinedTemplate("${" + name + "}", 0);
        if (!name.matches("[A-Za-z_]\\w*") || pipelineImportOptions.isReserved().test(name)) {
            return value;
        }
        jobVariables.put(name, value);
        return "${" + name + "}";
    }

    /** Works like {@link #toTemplate}, but leaves an unset variable as it is written. */
    String toLenientTemplate(String text) {
        return fill(
                text,
                this::escapeAsTemplate,
                name -> find(name).isPresent() || jobVariables.containsKey(name)
                        ? reference(name)
                        : escapeAsTemplate("${" + name + "}"));
    }

    /**
     * Returns a template with the pipeline's variables substituted, so that it refers only to environment variables.
     */
    String toInlinedTemplate(String text) {
        return toInlinedTemplate(text, 0);
    }

    private String toInlinedTemplate(String text, int depth) {
        return fill(text, this::escapeAsTemplate, name -> {
            if (!values.containsKey(name)) {
                return environmentReference(name);
            } else if (depth > 0) {
                inlinedNames.add(name);
            }
            return toInlinedTemplate(values.get(name), deeper(depth, name));
        });
    }

    static String environmentReference(String name) {
        if (!name.matches("[\\w.-]+")) {
            throw JobErrors.refused("variable " + Words.quoted(name) + " is not set");
        }
        return name.matches("[A-Za-z_]\\w*") ? "${env." + name + "}" : "${env['" + name + "']}";
    }

    /** Returns the text with all variables substituted now, for values that determine the job's structure. */
    String substitute(String text) {
        return substitute(text, 0);
    }

    private String substitute(String text, int depth) {
        return fill(text, plain -> plain, name -> {
            inlinedNames.add(name);
            if (values.containsKey(name)) {
                return substitute(values.get(name), deeper(depth, name));
            }
            return Optional.ofNullable(pipelineImportOptions.systemEnvironment().get(name))
                    .orElseThrow(
                            () -> JobErrors.refused("variable " + name + " is not set. Pass --var " + name + "=VALUE"));
        });
    }

    Optional<String> find(String name) {
        return Optional.ofNullable(values.getOrDefault(
                name, pipelineImportOptions.systemEnvironment().get(name)));
    }

    private static int deeper(int depth, String name) {
        if (depth > MAX_DEPTH) {
            throw JobErrors.refused("variable " + name + " refers to itself");
        }
        return depth + 1;
    }

    private static String fill(String text, UnaryOperator<String> plain, UnaryOperator<String> variable) {
        StringBuilder filled = new StringBuilder();
        int at = 0;
        for (Matcher use = VARIABLE_REFERENCE.matcher(text); use.find(); at = use.end()) {
            if (use.group(4) != null) {
                throw JobErrors.refused("the resolver " + Words.quoted(use.group()) + " is not supported");
            }
            filled.append(plain.apply(text.substring(at, use.start())))
                    .append(
                            use.group(3) != null
                                    ? plain.apply(decodeHexCharacters(use.group(3)))
                                    : variable.apply(requireNonNullElse(use.group(1), use.group(2))));
            if (filled.length() > MAX_LENGTH) {
                throw JobErrors.refused(
                        "its variables make a text longer than " + Words.count(MAX_LENGTH, "character"));
            }
        }
        return filled.append(plain.apply(text.substring(at))).toString();
    }

    private static String decodeHexCharacters(String codes) {
        return Stream.of(codes.split("[, ]+", -1))
                .filter(code -> code.matches(".{1,4}"))
                .map(code -> Character.toString(Integer.parseInt(code, 16)))
                .collect(joining());
    }
}
