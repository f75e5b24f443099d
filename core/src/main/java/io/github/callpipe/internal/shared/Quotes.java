package io.github.callpipe.internal.shared;

import static java.util.stream.Collectors.joining;

import java.util.List;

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
}
