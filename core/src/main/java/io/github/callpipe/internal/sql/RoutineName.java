package io.github.callpipe.internal.sql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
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
public record RoutineName(List<NamePart> parts, @Nullable List<String> types) {
    private static final Pattern PART =
            Pattern.compile("\\s*(?:\"((?:[^\"]|\"\")++)\"|`((?:[^`]|``)++)`|\\[([^]]++)]|([^.(\"`\\[]++))\\s*");
    private static final int MAX_PARTS = 3;
    private static final int MAX_LENGTH = 4000;

    public record NamePart(String text, boolean quoted) {}

    public static RoutineName parse(String written) {
        if (written.length() > MAX_LENGTH) {
            throw malformedNameError(written);
        }
        List<NamePart> parts = new ArrayList<>();
        Matcher part = PART.matcher(written);
        int at = -1;
        do {
            if (!part.region(at + 1, written.length()).lookingAt()
                    || part.group().isBlank()
                    || parts.size() == MAX_PARTS) {
                throw malformedNameError(written);
            }
            parts.add(parsePart(part));
            at = part.end();
        } while (written.startsWith(".", at));
        String rest = written.substring(at).strip();
        if (rest.isEmpty()) {
            return new RoutineName(parts, null);
        }
        if (!rest.startsWith("(") || !rest.endsWith(")")) {
            throw malformedNameError(written);
        }
        return new RoutineName(parts, parseTypeList(rest.substring(1, rest.length() - 1)));
    }

    private static NamePart parsePart(Matcher found) {
        if (found.group(1) != null) {
            return new NamePart(found.group(1).replace("\"\"", "\""), true);
        }
        if (found.group(2) != null) {
            return new NamePart(found.group(2).replace("``", "`"), true);
        }
        return found.group(3) != null
                ? new NamePart(found.group(3), true)
                : new NamePart(found.group(4).strip(), false);
    }

    private static List<String> parseTypeList(String list) {
        List<String> types = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (SqlToken sqlToken : SqlLexer.tokenizeWithoutComments(list, Set.of())) {
            depth += sqlToken.is("(") ? 1 : sqlToken.is(")") ? -1 : 0;
            if (depth == 0 && sqlToken.is(",")) {
                types.add(list.substring(start, sqlToken.start()).strip());
                start = sqlToken.end();
            }
        }
        if (!list.isBlank()) {
            types.add(list.substring(start).strip());
        }
        return types;
    }

    private static CallpipeException malformedNameError(String written) {
        return JobErrors.refused(Words.quoted(written)
                + " is not a routine name. Write name, schema.name or schema.package.name, and after it, to choose an"
                + " overload, the types: name(integer, text).");
    }

    public String simpleName() {
        return parts.get(parts.size() - 1).text();
    }

    /** Returns the name's parts as the database would store them. */
    public List<String> foldedParts(UnaryOperator<String> fold) {
        return parts.stream()
                .map(namePart -> namePart.quoted() ? namePart.text() : fold.apply(namePart.text()))
                .toList();
    }

    public String qualifiedName() {
        return parts.stream().map(NamePart::text).collect(joining("."));
    }
}
