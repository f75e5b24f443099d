package io.github.callpipe.internal.engine.account;

import java.util.Comparator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reduces an error message to a pattern without its values. The names of constraints and columns are kept. */
final class MessagePatterns {
    /** This character stands for a value. */
    private static final String VALUE = "\1";

    /** This character stands for whatever text lies between the start and the end of a pattern. */
    static final String ANY_TEXT = "\2";

    private static final int MAX_MESSAGE_LENGTH = 2000;
    private static final int MAX_PATTERN_LENGTH = 300;

    /** A message may quote only the start of a long value. */
    private static final int PREFIX_LENGTH = 20;

    /** A shorter value is recognised only in its own letter case, since it may well spell an ordinary word. */
    private static final int MIN_CASELESS_LENGTH = 4;

    /** The first group matches error numbers and quoted names, and the second group values that have several words. */
    private static final Pattern TOKEN = Pattern.compile("(Msg \\d++:|[A-Z]{3}-\\d{5}:|\"[a-z_][\\w.$]*+\"|`[^`]*+`)"
            + "|(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}|[\\w.+-]++@[\\w.-]++|<NULL>)|[\\p{L}\\p{N}_]++");

    private static final Pattern NAME_WITH_DIGITS = Pattern.compile("\\p{L}\\w*_\\w*|[a-z]+\\d{1,2}");
    private static final Pattern ADJACENT_VALUES =
            Pattern.compile("[-+\\p{Sc}]*+\\x01(?:[-+:./,%\\s\\p{Sc}]*+\\x01)*+");
    private static final Pattern ENCLOSED_VALUE = Pattern.compile(
            "(?<!\\p{L})(?:'[^'\\x01]*+\\x01[^']*+'|''|\"\\x01[^\"]*+\"|\"\")|\\([^()\\x01]*+\\x01[^()]*+\\)");

    private MessagePatterns() {}

    /** @param values the values that the message may mention, besides numbers and the like */
    static String of(String message, Stream<String> values) {
        String text = message.substring(0, Math.min(message.length(), MAX_MESSAGE_LENGTH))
                .replace(ANY_TEXT, VALUE);
        for (String value : values.map(String::strip)
                .filter(value -> !value.isEmpty())
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList()) {
            text = withoutValue(text, value);
        }
        text = TOKEN.matcher(text).replaceAll(token -> isValue(token) ? VALUE : "$0");
        text = ENCLOSED_VALUE.matcher(text).replaceAll(VALUE);
        text = ADJACENT_VALUES.matcher(text).replaceAll(VALUE);
        return shortened(text);
    }

    static String shortened(String text) {
        return text.codePointCount(0, text.length()) <= MAX_PATTERN_LENGTH
                ? text
                : text.substring(0, text.offsetByCodePoints(0, MAX_PATTERN_LENGTH)) + "…";
    }

    private static boolean isValue(MatchResult token) {
        return token.group(2) != null
                || (token.group(1) == null
                        && token.group().chars().anyMatch(Character::isDigit)
                        && !NAME_WITH_DIGITS.matcher(token.group()).matches());
    }

    private static String withoutValue(String message, String value) {
        StringBuilder text = new StringBuilder(message.length());
        boolean ignoresCase = value.length() >= MIN_CASELESS_LENGTH;
        for (int i = 0; i < message.length(); ) {
            int length = 0;
            if (!isInWord(message, i - 1)) {
                if (message.regionMatches(ignoresCase, i, value, 0, value.length())
                        && !isInWord(message, i + value.length())) {
                    length = value.length();
                } else if (value.length() > PREFIX_LENGTH && message.regionMatches(i, value, 0, PREFIX_LENGTH)) {
                    length = PREFIX_LENGTH;
                }
            }
            if (length == 0) {
                text.append(message.charAt(i++));
            } else {
                text.append(VALUE);
                i += length;
            }
        }
        return text.toString();
    }

    private static boolean isInWord(String text, int index) {
        return index >= 0
                && index < text.length()
                && (Character.isLetterOrDigit(text.charAt(index)) || text.charAt(index) == '_');
    }
}
