package io.github.callpipe.internal.input;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Matches names as people write them: first exactly, then ignoring case, then also ignoring prefixes and separators.
 */
public final class NameMatch {
    private static final Pattern PREFIX = Pattern.compile("^(p_|in_|@)");
    private static final Pattern SEPARATORS = Pattern.compile("[\\s\\u00a0_-]");

    private NameMatch() {}

    /** Returns the indexes of the candidates that match best. More than one index means a tie. */
    public static List<Integer> bestMatches(String name, List<String> candidates) {
        if (name.isEmpty() || candidates.isEmpty()) {
            return List.of();
        }
        Set<String> forms = looseForms(name);
        List<Predicate<String>> tiers =
                List.of(name::equals, name::equalsIgnoreCase, other -> !Collections.disjoint(forms, looseForms(other)));
        for (Predicate<String> tier : tiers) {
            List<Integer> found = IntStream.range(0, candidates.size())
                    .filter(i -> tier.test(candidates.get(i)))
                    .boxed()
                    .toList();
            if (!found.isEmpty()) {
                return found;
            }
        }
        return List.of();
    }

    /** Returns a form that is the same for names that differ only in case and separators. */
    public static String normalize(String name) {
        return withoutSeparators(Words.lower(name));
    }

    public static boolean areSimilar(String one, String other) {
        return Words.areSimilar(withoutPrefixAndSeparators(one), withoutPrefixAndSeparators(other));
    }

    public static boolean isTypo(String one, String other) {
        return Words.isTypo(withoutPrefixAndSeparators(one), withoutPrefixAndSeparators(other));
    }

    /** One form keeps the prefix, because {@code in_stock} may well mean the field "In stock". */
    private static Set<String> looseForms(String name) {
        Set<String> forms =
                new HashSet<>(List.of(withoutPrefixAndSeparators(name), withoutSeparators(Words.lower(name))));
        forms.remove("");
        return forms;
    }

    private static String withoutPrefixAndSeparators(String name) {
        return withoutSeparators(PREFIX.matcher(Words.lower(name).strip()).replaceFirst(""));
    }

    private static String withoutSeparators(String name) {
        return SEPARATORS.matcher(name).replaceAll("");
    }

    /**
     * Returns the index of the only field that matches the name, and refuses the job if none or several match.
     * {@code who} is a string or a message that refers to the name in the refusal.
     */
    public static int requireFieldIndex(Object who, String name, List<Field> fields) {
        List<Integer> found = bestMatches(name, Field.names(fields));
        if (found.size() != 1) {
            throw JobErrors.refused(
                    who,
                    (found.isEmpty() ? " names no field. " : " fits several fields. ")
                            + (fields.isEmpty()
                                    ? "There is no input."
                                    : "The input's fields are: " + String.join(", ", Field.names(fields)) + "."));
        }
        return found.get(0);
    }

    /**
     * Returns a test that matches a whole text, ignoring case. In the pattern, {@code *} and {@code %} stand for any
     * text, and {@code ?} stands for one character.
     */
    public static Predicate<String> glob(String pattern) {
        String regex = pattern.replace("\"", "")
                .replaceAll("[*%]+", "*")
                .codePoints()
                .mapToObj(c -> c == '*' ? ".*" : c == '?' ? "." : Pattern.quote(Character.toString(c)))
                .collect(joining());
        return Pattern.compile(regex, Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL)
                .asMatchPredicate();
    }
}
