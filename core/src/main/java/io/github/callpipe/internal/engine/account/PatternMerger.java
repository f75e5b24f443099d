package io.github.callpipe.internal.engine.account;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Merges patterns that differ in a value which no input row had, such as a name that the routine looked up. Such a
 * value shows as a place in which many patterns differ, or in which a few patterns have different proper names.
 */
final class PatternMerger {
    private static final int MIN_VARIANTS = 20;
    private static final int MIN_NAME_VARIANTS = 3;
    private static final Pattern WORD = Pattern.compile("(?!Msg )\\b\\p{L}{2,}\\b", Pattern.UNICODE_CHARACTER_CLASS);
    private static final Pattern PROPER_NAME = Pattern.compile("(?:(?:\\p{Lu}[\\p{L}'-]*+|\\x02)[.,:]? ?)++");

    /** The whole words with which some patterns begin and end. */
    private record Frame(String start, String end) {
        static Frame around(String one, String other) {
            int shortest = Math.min(one.length(), other.length());
            int start = 0;
            while (start < shortest && one.charAt(start) == other.charAt(start)) {
                start++;
            }
            start = one.lastIndexOf(' ', start - 1) + 1;
            int shared = 0;
            while (shared < shortest - start
                    && one.charAt(one.length() - 1 - shared) == other.charAt(other.length() - 1 - shared)) {
                shared++;
            }
            int end = one.indexOf(' ', one.length() - shared);
            return new Frame(one.substring(0, start), end < 0 ? "" : one.substring(end));
        }

        boolean enclosesValue(Set<PatternCause> members) {
            if (members.size() < MIN_NAME_VARIANTS) {
                return false;
            }
            long words = WORD.matcher(start + end).results().count();
            return (members.size() >= MIN_VARIANTS && words >= 2)
                    || (words >= (end.isEmpty() ? 3 : 2)
                            && members.stream().map(PatternCause::pattern).allMatch(this::enclosesName));
        }

        private boolean enclosesName(String pattern) {
            return PROPER_NAME
                    .matcher(pattern.substring(start.length(), pattern.length() - end.length()))
                    .matches();
        }
    }

    private PatternMerger() {}

    /** Returns the merged causes. Both lists are in the order of the causes' first rows. */
    static List<PatternCause> merge(List<PatternCause> causes) {
        List<PatternCause> merged = new ArrayList<>(causes);
        for (Frame frame = findFrame(merged); frame != null; frame = findFrame(merged)) {
            String pattern = frame.start() + MessagePatterns.ANY_TEXT + frame.end();
            List<PatternCause> members = merged.stream()
                    .filter(cause -> matches(pattern, cause.pattern()))
                    .toList();
            int first = merged.indexOf(members.get(0));
            merged.removeAll(members);
            merged.add(
                    first,
                    new PatternCause(pattern, members.get(0).cause())
                            .withCount(members.stream()
                                    .mapToLong(PatternCause::count)
                                    .sum()));
        }
        return merged;
    }

    /** Returns whether the first pattern has {@link MessagePatterns#ANY_TEXT}, and covers the second pattern. */
    static boolean matches(String general, String pattern) {
        String[] parts = general.split(MessagePatterns.ANY_TEXT, -1);
        if (parts.length == 1 || !pattern.startsWith(parts[0])) {
            return false;
        }
        int position = parts[0].length();
        for (int i = 1; i < parts.length - 1; i++) {
            int found = pattern.indexOf(parts[i], position);
            if (found < 0) {
                return false;
            }
            position = found + parts[i].length();
        }
        String end = parts[parts.length - 1];
        return pattern.length() - end.length() >= position && pattern.endsWith(end);
    }

    /** Returns the longest frame that encloses a value, so that two causes with a common start stay apart. */
    private static @Nullable Frame findFrame(List<PatternCause> causes) {
        Map<Frame, Set<PatternCause>> members = new LinkedHashMap<>();
        for (int i = 0; i < causes.size(); i++) {
            for (PatternCause other : causes.subList(0, i)) {
                Frame frame = Frame.around(causes.get(i).pattern(), other.pattern());
                if (!frame.start().isEmpty()) {
                    Collections.addAll(members.computeIfAbsent(frame, any -> new HashSet<>()), other, causes.get(i));
                }
            }
        }
        return members.entrySet().stream()
                .filter(frame -> frame.getKey().enclosesValue(frame.getValue()))
                .map(Map.Entry::getKey)
                .max(Comparator.comparingInt(
                        frame -> frame.start().length() + frame.end().length()))
                .orElse(null);
    }
}
