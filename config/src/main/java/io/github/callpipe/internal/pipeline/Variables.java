package io.github.callpipe.internal.pipeline;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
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
final class Variables {
    private static final Pattern USE =
            Pattern.compile("\\$\\{([^}]+)}|%%([^%]+)%%|\\$\\[([\\p{XDigit}, ]+)]|#\\{([^}]*)}");
    private static final int MAX_DEPTH = 20;
    private static final int MAX_LENGTH = 1 << 24;

    private final Map<String, String> values;
    private final Pipeline.Setting setting;
    private final Map<String, Object> used = new LinkedHashMap<>();

    /** The values of these variables have been written into the job. */
    private final Set<String> fixed = new TreeSet<>();

    Variables(Map<String, String> values, Pipeline.Setting setting) {
        this.values = values;
        this.setting = setting;
    }

    /** Returns the content of the job's {@code variables} section. */
    Map<String, Object> used() {
        return used;
    }

    /**
     * Returns the user's variables whose values were written into the job, so that {@code --var} cannot change them
     * everywhere once the job is printed.
     */
    List<String> fixed() {
        return fixed.stream()
                .filter(name -> !name.startsWith("Internal.") && !name.equals("PROJECT_HOME"))
                .toList();
    }

    /** Returns whether a variable in the text has a value that contains a single quote. */
    boolean bringsQuote(String text) {
        return fill(text, plain -> "", name -> find(name).orElse("")).contains("'");
    }

    String literal(String text) {
        return setting.escape().apply(text);
    }

    /** Returns a template in which the pipeline's variables become job variables, where a job allows their names. */
    String template(String text) {
        return fill(text, this::literal, this::reference);
    }

    private String reference(String name) {
        boolean isSecret = !setting.withPasswords() && name.matches("(?i).*(passw|pwd|secret|token).*");
        String value = isSecret ? environment(name) : inlined("${" + name + "}", 0);
        if (!name.matches("[A-Za-z_]\\w*") || setting.isReserved().test(name)) {
            return value;
        }
        used.put(name, value);
        return "${" + name + "}";
    }

    /** Works like {@link #template}, but leaves an unset variable as it is written. */
    String lenient(String text) {
        return fill(
                text,
                this::literal,
                name -> find(name).isPresent() || used.containsKey(name)
                        ? reference(name)
                        : literal("${" + name + "}"));
    }

    /**
     * Returns a template with the pipeline's variables substituted, so that it refers only to environment variables.
     */
    String inlined(String text) {
        return inlined(text, 0);
    }

    private String inlined(String text, int depth) {
        return fill(text, this::literal, name -> {
            if (!values.containsKey(name)) {
                return environment(name);
            } else if (depth > 0) {
                fixed.add(name);
            }
            return inlined(values.get(name), deeper(depth, name));
        });
    }

    static String environment(String name) {
        if (!name.matches("[\\w.-]+")) {
            throw Problem.refused("variable " + Words.quoted(name) + " is not set");
        }
        return name.matches("[A-Za-z_]\\w*") ? "${env." + name + "}" : "${env['" + name + "']}";
    }

    /** Returns the text with all variables substituted now, for values that determine the job's structure. */
    String value(String text) {
        return value(text, 0);
    }

    private String value(String text, int depth) {
        return fill(text, plain -> plain, name -> {
            fixed.add(name);
            if (values.containsKey(name)) {
                return value(values.get(name), deeper(depth, name));
            }
            return Optional.ofNullable(setting.environment().get(name))
                    .orElseThrow(
                            () -> Problem.refused("variable " + name + " is not set. Pass --var " + name + "=VALUE"));
        });
    }

    Optional<String> find(String name) {
        return Optional.ofNullable(
                values.getOrDefault(name, setting.environment().get(name)));
    }

    private static int deeper(int depth, String name) {
        if (depth > MAX_DEPTH) {
            throw Problem.refused("variable " + name + " refers to itself");
        }
        return depth + 1;
    }

    private static String fill(String text, UnaryOperator<String> plain, UnaryOperator<String> variable) {
        StringBuilder filled = new StringBuilder();
        int at = 0;
        for (Matcher use = USE.matcher(text); use.find(); at = use.end()) {
            if (use.group(4) != null) {
                throw Problem.refused("the resolver " + Words.quoted(use.group()) + " is not supported");
            }
            filled.append(plain.apply(text.substring(at, use.start())))
                    .append(
                            use.group(3) != null
                                    ? plain.apply(characters(use.group(3)))
                                    : variable.apply(requireNonNullElse(use.group(1), use.group(2))));
            if (filled.length() > MAX_LENGTH) {
                throw Problem.refused("its variables make a text longer than " + Words.count(MAX_LENGTH, "character"));
            }
        }
        return filled.append(plain.apply(text.substring(at))).toString();
    }

    private static String characters(String codes) {
        return Stream.of(codes.split("[, ]+", -1))
                .filter(code -> code.matches(".{1,4}"))
                .map(code -> Character.toString(Integer.parseInt(code, 16)))
                .collect(joining());
    }
}
