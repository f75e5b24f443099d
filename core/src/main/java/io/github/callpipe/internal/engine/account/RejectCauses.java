package io.github.callpipe.internal.engine.account;

import io.github.callpipe.Account;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Counts rejects by cause, in bounded memory. When there are too many causes, the rarest are forgotten, so a count is
 * never too high.
 */
final class RejectCauses {
    private static final int MAX_CAUSES = 100;

    private final Map<String, PatternCause> byPattern = new LinkedHashMap<>();

    /**
     * Maps the pattern that a cause's first message has regardless of its row to the cause's own pattern. A value that
     * happens to spell a word of the message thus does not split the cause.
     */
    private final Map<String, String> patternByWording = new HashMap<>();

    private List<String> mergedPatterns = List.of();
    private long overflows;

    /**
     * Adds rejects that all have the same message.
     *
     * @param values the values of their rows
     */
    void add(Account.RejectCause rejects, Stream<String> values) {
        String wording = wordingOf(rejects);
        String known = patternByWording.get(wording);
        String own = known != null ? known : rejects.code() + " " + MessagePatterns.of(rejects.message(), values);
        String pattern = byPattern.containsKey(own)
                ? own
                : mergedPatterns.stream()
                        .filter(general -> PatternMerger.matches(general, own))
                        .findFirst()
                        .orElse(own);
        PatternCause cause = byPattern.get(pattern);
        if (cause != null) {
            byPattern.put(pattern, cause.withCount(cause.count() + rejects.count()));
            return;
        }
        byPattern.put(
                pattern,
                new PatternCause(
                        pattern,
                        new Account.RejectCause(
                                rejects.code(),
                                MessagePatterns.shortened(rejects.message()),
                                rejects.count(),
                                rejects.firstRow(),
                                rejects.file())));
        patternByWording.put(wording, pattern);
        if (byPattern.size() > MAX_CAUSES) {
            makeSpace();
        }
    }

    private static String wordingOf(Account.RejectCause rejects) {
        return rejects.code() + " " + MessagePatterns.of(rejects.message(), Stream.empty());
    }

    /** Merging compares all pairs, so it is tried ever more rarely. */
    private void makeSpace() {
        List<PatternCause> causes = Long.bitCount(++overflows) == 1 ? PatternMerger.merge(all()) : all();
        Set<PatternCause> kept = Set.copyOf(PatternCause.commonest(causes, MAX_CAUSES / 2));
        replaceWith(causes.stream().filter(kept::contains).toList());
    }

    void replaceWith(List<PatternCause> causes) {
        byPattern.clear();
        causes.forEach(cause -> byPattern.put(cause.pattern(), cause));
        patternByWording.values().retainAll(byPattern.keySet());
        mergedPatterns = byPattern.keySet().stream()
                .filter(pattern -> pattern.contains(MessagePatterns.ANY_TEXT))
                .toList();
    }

    /** Continues from the causes of an earlier run. */
    void resume(List<PatternCause> causes) {
        causes.forEach(cause -> patternByWording.put(wordingOf(cause.cause()), cause.pattern()));
        replaceWith(causes);
    }

    /** Returns the causes in the order of their first rows. */
    List<PatternCause> all() {
        return List.copyOf(byPattern.values());
    }
}
