package io.github.callpipe.internal.sql;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** Quotes a name so that SQL treats all of it as one identifier. */
public final class IdentifierQuoting {
    private IdentifierQuoting() {}

    /**
     * Quotes one identifier.
     *
     * @param quote the quote character, which is doubled inside the name; if it is empty, the name is returned
     *     unchanged
     */
    public static String quoteName(String name, String quote) {
        return quote + name.replace(quote, quote + quote) + quote;
    }

    /** Returns a dotted name with each part in double quotes. */
    public static String quoteQualifiedName(List<String> parts) {
        return parts.stream().map(part -> quoteName(part, "\"")).collect(joining("."));
    }
}
