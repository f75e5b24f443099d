package io.github.callpipe.internal.codegen;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.SourceVersion;

/** The rules for naming generated types and members. */
public record Style(String packageName, String prefix, boolean keepNames) {
    public static final String DEFAULT_PREFIX = "Db";

    /** This limit leaves room for a prefix and a suffix in a file name, even if each letter takes three bytes. */
    private static final int LONGEST = 60;

    /** A record component or a client method must not have one of these names. */
    private static final Set<String> RESERVED = Set.of(
            "clone", "equals", "finalize", "getClass", "hashCode", "notify", "notifyAll", "toString", "wait", "yield");

    public Style {
        if (!SourceVersion.isName(packageName)) {
            throw Problem.refused("--package takes a Java package's name, such as com.example.db, not "
                    + Words.quoted(packageName) + ".");
        }
        if (!prefix.matches("([A-Za-z]\\w{0,19})?")) {
            throw Problem.refused("--prefix takes up to 20 letters and digits, not " + Words.quoted(prefix) + ".");
        }
    }

    /** Builds a type name from the parts of an SQL name. */
    String type(List<String> parts, String suffix) {
        return legal(prefix + joined(parts) + suffix);
    }

    /** Builds the name of a record component or a method. */
    String member(List<String> parts) {
        String name = joined(parts);
        return legal(keepNames || name.isEmpty() ? name : Words.lower(name.substring(0, 1)) + name.substring(1));
    }

    private String joined(List<String> parts) {
        String name = keepNames
                ? parts.stream()
                        .map(part -> part.replaceAll("[^\\p{L}\\p{Nd}_]", "_"))
                        .collect(joining("_"))
                : parts.stream()
                        .flatMap(part -> Stream.of(part.split("[^\\p{L}\\p{Nd}]+", -1)))
                        .filter(word -> !word.isEmpty())
                        .map(Style::capital)
                        .collect(joining());
        return name.codePoints()
                .limit(name.getBytes(StandardCharsets.UTF_8).length > 3 * LONGEST ? LONGEST : Long.MAX_VALUE)
                .mapToObj(Character::toString)
                .collect(joining());
    }

    /**
     * A word that is all upper case is assumed to have been case-folded by the database, so it is converted to lower
     * case first.
     */
    private static String capital(String word) {
        String plain = word.equals(word.toUpperCase(Locale.ROOT)) ? Words.lower(word) : word;
        int first = plain.codePointAt(0);
        return Character.toString(Character.toUpperCase(first)) + plain.substring(Character.charCount(first));
    }

    private static String legal(String name) {
        String begun =
                name.isEmpty() || name.equals("_") ? "value" : SourceVersion.isIdentifier(name) ? name : "_" + name;
        return SourceVersion.isKeyword(begun) || RESERVED.contains(begun) ? begun + "_" : begun;
    }

    /**
     * Reserves and returns the name, with a number appended if the name is taken. The comparison ignores case, as some
     * file systems do.
     */
    static String claim(String name, Set<String> taken) {
        String free = name;
        for (int n = 2; !taken.add(Words.lower(free)); n++) {
            free = name + n;
        }
        return free;
    }

    /** Escapes text so that it cannot end a comment, start a tag or contain a Unicode escape. */
    static String javadoc(String text) {
        return text.codePoints()
                .mapToObj(c -> c < ' ' ? " " : "*/\\@<>&{}".indexOf(c) >= 0 ? "&#" + c + ";" : Character.toString(c))
                .collect(joining());
    }
}
