package io.github.callpipe.internal.formats;

import org.jspecify.annotations.Nullable;

/**
 * The characters that give CSV text its structure.
 *
 * @param delimiter the delimiter, or null if it is yet to be detected or the text has a single column
 * @param quote the character that encloses a cell, or null if there is none
 * @param escape the character that escapes the next character, or null if a quote is doubled instead
 */
public record CsvDialect(
        @Nullable Character delimiter,
        @Nullable Character quote,
        @Nullable Character escape) {
    public static final CsvDialect DEFAULT = new CsvDialect(null, '"', null);

    CsvDialect withDelimiter(@Nullable Character otherDelimiter) {
        return new CsvDialect(otherDelimiter, quote, escape);
    }
}
