package io.github.callpipe.internal.codegen;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.SourceVersion;

/** The rules for naming generated types and members. */
public record NamingStyle(String packageName, String prefix, boolean keepNames) {
    public static final String DEFAULT_PREFIX = "Db";

    /** This limit leaves room for a prefix and a suffix in a file name, even if each letter takes three bytes. */
    private static final int MAX_NAME_LENGTH = 60;

    /** A record component or a client method must not have one of these names. */
    private static final Set<String> RESERVED_MEMBER_NAMES = Set.of(
            "clone", "equals", "finalize", "getClass", "hashCode", "notify", "notifyAll", "toString", "wait", "yield");

    public NamingStyle {
        if (!SourceVersion.isName(packageName)) {
            throw JobErrors.refused("--package takes a Java package's name, such as com.example.db, not "
                    + Words.quoted(packageName) + ".");
        }
        if (!prefix.matches("([A-Za-z]\\w{0,19})?")) {
            throw JobErrors.refused("--prefix takes up to 20 letters and digits, not " + Words.quoted(prefix) + ".");
        }
    }

    /** Builds a type name from the parts of an SQL name. */
    String typeName(List<String> parts, String suffix) {
        return toLegalIdentifier(prefix + joinParts(parts) + suffix);
    }

    /** Builds the name of a record component or a method. */
    String memberName(List<String> parts) {
        String name = joinParts(parts);
        return toLegalIdentifier(
                keepNames || name.isEmpty() ? name : Words.lower(name.substring(0, 1)) + name.substring(1));
    }

    private String joinParts(List<String> parts) {
        String name = keepNames
                ? parts.stream()
                        .map(part -> part.replaceAll("[^\\p{L}\\p{Nd}_]", "_"))
                        .collect(joining("_"))
                : parts.stream()
                        .flatMap(part -> Stream.of(part.split("[^\\p{L}\\p{Nd}]+", -1)))
                        .filter(word -> !word.isEmpty())
                        .map(NamingStyle::capitalize)
                        .collect(joining());
        return name.codePoints()
                .limit(
                        name.getBytes(StandardCharsets.UTF_8).length > 3 * MAX_NAME_LENGTH
                                ? MAX_NAME_LENGTH
                                : Long.MAX_VALUE)
                .mapToObj(Character::toString)
                .collect(joining());
    }

    /**
     * A word that is all upper case is assumed to have been case-folded by the database, so it is converted to lower
     * case first.
     */
    private static String capitalize(String word) {
        String plain = word.equals(word.toUpperCase(Locale.ROOT)) ? Words.lower(word) : word;
        int first = plain.codePointAt(0);
        return Character.toString(Character.toUpperCase(first)) + plain.substring(Character.charCount(first));
    }

    private static String toLegalIdentifier(String name) {
        String begun =
                name.isEmpty() || name.equals("_") ? "value" : SourceVersion.isIdentifier(name) ? name : "_" + name;
        return SourceVersion.isKeyword(begun) || RESERVED_MEMBER_NAMES.contains(begun) ? begun + "_" : begun;
    }

    /**
     * Reserves and returns the name, with a number appended if the name is taken. The comparison ignores case, as some
     * file systems do.
     */
    static String reserveUniqueName(String name, Set<String> taken) {
        String free = name;
        for (int n = 2; !taken.add(Words.lower(free)); n++) {
            free = name + n;
        }
        return free;
    }

    /** Escapes text so that it cannot end a comment, start a tag or contain a Unicode escape. */
    static String escapeJavadoc(String text) {
        return text.codePoints()
                .mapToObj(c -> c < ' ' ? " " : "*/\\@<>&{}".indexOf(c) >= 0 ? "&#" + c + ";" : Character.toString(c))
                .collect(joining());
    }
}
