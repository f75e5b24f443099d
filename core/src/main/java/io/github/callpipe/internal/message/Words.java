package io.github.callpipe.internal.message;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Small helpers for messages. */
public final class Words {
    private static final int MAX_QUOTED_LENGTH = 60;

    private Words() {}

    public static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    public static String rows(long first, long last) {
        return first == last ? "row " + first : "rows " + first + " to " + last;
    }

    /** Returns a user's value in quotes, truncated if it is long. */
    public static String quoted(String text) {
        return "'"
                + (text.codePointCount(0, text.length()) > MAX_QUOTED_LENGTH
                        ? text.substring(0, text.offsetByCodePoints(0, MAX_QUOTED_LENGTH)) + "…"
                        : text)
                + "'";
    }

    /** Quotes the text where necessary, so that a shell treats it as one argument. */
    public static String quoteForShell(String text) {
        return text.matches("[\\w./:=@,+-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }

    public static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    /**
     * Returns an exception's message. The JDK's file exceptions often contain only the path, so a description is added
     * to them.
     */
    public static String messageOf(Throwable error) {
        if (error instanceof UncheckedIOException unchecked) {
            return messageOf(requireNonNull(unchecked.getCause()));
        }
        if (error instanceof CallpipeException own) {
            return MessageText.of(own.message()).plain();
        }
        if (error instanceof NoSuchFileException) {
            return "no such file or folder: " + error.getMessage();
        }
        if (error instanceof AccessDeniedException) {
            return "permission denied: " + error.getMessage();
        }
        return requireNonNullElse(error.getMessage(), error.getClass().getSimpleName());
    }

    /** Describes an unexpected error in a sentence. */
    public static String describeUnexpected(Throwable error) {
        return ExceptionCauses.hasCause(error, OutOfMemoryError.class)
                ? "Java has run out of memory. JAVA_OPTS=-Xmx2g gives it more."
                : error instanceof CallpipeException ? messageOf(error) : error.toString();
    }

    /** Returns whether one word may be a misspelling or an abbreviation of the other. */
    public static boolean areSimilar(String one, String other) {
        String a = lower(one);
        String b = lower(other);
        int shorter = Math.min(a.length(), b.length());
        int allowed = Math.max(1, Math.max(a.length(), b.length()) / 3);
        if (shorter >= 3 && (a.contains(b) || b.contains(a))) {
            return true;
        }
        return shorter >= 2 && Math.abs(a.length() - b.length()) <= allowed && editDistance(a, b) <= allowed;
    }

    /**
     * Returns whether a single typing error turns one word into the other. This test is stricter than {@link #areSimilar}.
     */
    public static boolean isTypo(String one, String other) {
        return Math.min(one.length(), other.length()) >= 4
                && Math.abs(one.length() - other.length()) <= 1
                && editDistance(lower(one), lower(other)) <= 1;
    }

    /** Returns the candidates whose key is similar to the word, closest first. */
    public static <T> List<T> nearest(String word, Collection<T> candidates, Function<T, String> key) {
        return candidates.stream()
                .filter(candidate -> areSimilar(word, key.apply(candidate)))
                .sorted(Comparator.comparingInt(candidate -> editDistance(lower(word), lower(key.apply(candidate)))))
                .toList();
    }

    /** Swapping two adjacent characters counts as one edit. */
    private static int editDistance(String a, String b) {
        int[] before = new int[b.length() + 1];
        int[] previous = IntStream.rangeClosed(0, b.length()).toArray();
        for (int i = 1; i <= a.length(); i++) {
            int[] current = new int[b.length() + 1];
            current[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int change = previous[j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                current[j] = Math.min(change, Math.min(previous[j], current[j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    current[j] = Math.min(current[j], before[j - 2] + 1);
                }
            }
            before = previous;
            previous = current;
        }
        return previous[b.length()];
    }
}
