package io.github.callpipe.internal.sql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A routine's name as the user wrote it.
 *
 * @param types the argument types in a name such as {@code name(integer, text)}, or null if the name has no
 *     parentheses
 */
public record RoutineName(List<Part> parts, @Nullable List<String> types) {
    private static final Pattern PART =
            Pattern.compile("\\s*(?:\"((?:[^\"]|\"\")++)\"|`((?:[^`]|``)++)`|\\[([^]]++)]|([^.(\"`\\[]++))\\s*");
    private static final int MAX_PARTS = 3;
    private static final int MAX_LENGTH = 4000;

    public record Part(String text, boolean quoted) {}

    public static RoutineName parse(String written) {
        if (written.length() > MAX_LENGTH) {
            throw malformed(written);
        }
        List<Part> parts = new ArrayList<>();
        Matcher part = PART.matcher(written);
        int at = -1;
        do {
            if (!part.region(at + 1, written.length()).lookingAt()
                    || part.group().isBlank()
                    || parts.size() == MAX_PARTS) {
                throw malformed(written);
            }
            parts.add(part(part));
            at = part.end();
        } while (written.startsWith(".", at));
        String rest = written.substring(at).strip();
        if (rest.isEmpty()) {
            return new RoutineName(parts, null);
        }
        if (!rest.startsWith("(") || !rest.endsWith(")")) {
            throw malformed(written);
        }
        return new RoutineName(parts, types(rest.substring(1, rest.length() - 1)));
    }

    private static Part part(Matcher found) {
        if (found.group(1) != null) {
            return new Part(found.group(1).replace("\"\"", "\""), true);
        }
        if (found.group(2) != null) {
            return new Part(found.group(2).replace("``", "`"), true);
        }
        return found.group(3) != null
                ? new Part(found.group(3), true)
                : new Part(found.group(4).strip(), false);
    }

    private static List<String> types(String list) {
        List<String> types = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (Token token : Lexer.code(list, Set.of())) {
            depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
            if (depth == 0 && token.is(",")) {
                types.add(list.substring(start, token.start()).strip());
                start = token.end();
            }
        }
        if (!list.isBlank()) {
            types.add(list.substring(start).strip());
        }
        return types;
    }

    private static CallpipeException malformed(String written) {
        return Problem.refused(Words.quoted(written)
                + " is not a routine name. Write name, schema.name or schema.package.name, and after it, to choose an"
                + " overload, the types: name(integer, text).");
    }

    public String last() {
        return parts.get(parts.size() - 1).text();
    }

    /** Returns the name's parts as the database would store them. */
    public List<String> folded(UnaryOperator<String> fold) {
        return parts.stream()
                .map(part -> part.quoted() ? part.text() : fold.apply(part.text()))
                .toList();
    }

    public String dotted() {
        return parts.stream().map(Part::text).collect(joining("."));
    }
}
