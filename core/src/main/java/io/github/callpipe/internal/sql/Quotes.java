package io.github.callpipe.internal.sql;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Set;

/** Writes a name so that SQL reads all of it as that name. */
public final class Quotes {
    private Quotes() {}

    /** @param quote doubled inside the name; if it is empty, the name stays as it is */
    public static String name(String name, String quote) {
        return quote + name.replace(quote, quote + quote) + quote;
    }

    /** A dotted name, with each part in double quotes. */
    public static String path(List<String> parts) {
        return parts.stream().map(part -> name(part, "\"")).collect(joining("."));
    }

    /** The quote for names under these rules. */
    public static String of(Set<Syntax> syntax) {
        return syntax.contains(Syntax.BACKTICK_NAMES) ? "`" : "\"";
    }
}
