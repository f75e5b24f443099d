package io.github.callpipe.internal.formats;

import org.jspecify.annotations.Nullable;

/**
 * The characters that give CSV text its structure.
 *
 * @param delimiter null if it is still to be found, or if the text has a single column
 * @param quote what encloses a cell; null if nothing does
 * @param escape what takes the meaning from the character after it; null if a quote is written twice instead
 */
public record CsvDialect(
        @Nullable Character delimiter,
        @Nullable Character quote,
        @Nullable Character escape) {
    public static final CsvDialect USUAL = new CsvDialect(null, '"', null);

    CsvDialect with(@Nullable Character otherDelimiter) {
        return new CsvDialect(otherDelimiter, quote, escape);
    }
}
