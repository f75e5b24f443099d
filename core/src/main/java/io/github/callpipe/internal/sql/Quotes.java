package io.github.callpipe.internal.sql;

import java.util.Set;

/** Writes a name so that SQL reads all of it as that name. */
public final class Quotes {
    private Quotes() {}

    /** @param quote doubled inside the name; if it is empty, the name stays as it is */
    public static String name(String name, String quote) {
        return quote + name.replace(quote, quote + quote) + quote;
    }

    /** The quote for names under these rules. */
    public static String of(Set<Syntax> syntax) {
        return syntax.contains(Syntax.BACKTICK_NAMES) ? "`" : "\"";
    }
}
