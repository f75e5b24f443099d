package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElse;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The options for writing an output.
 *
 * @param spreadsheetSafe whether an apostrophe is put before CSV text that a spreadsheet would treat as a formula
 * @param quote the character that encloses a cell, or null if there is none
 * @param hasMark whether a UTF-8 file begins with a byte order mark
 */
public record Writing(
        Format format,
        @Nullable Character delimiter,
        boolean append,
        Grouping grouping,
        boolean spreadsheetSafe,
        Set<CsvStyle> style,
        @Nullable Character quote,
        Charset encoding,
        boolean hasMark) {
    public Writing(
            Format format, @Nullable Character delimiter, boolean append, Grouping grouping, boolean spreadsheetSafe) {
        this(format, delimiter, append, grouping, spreadsheetSafe, Set.of(), '"', StandardCharsets.UTF_8, false);
    }

    public Writing in(Set<CsvStyle> otherStyle, @Nullable Character otherQuote, Charset otherEncoding) {
        return new Writing(
                format, delimiter, append, grouping, spreadsheetSafe, otherStyle, otherQuote, otherEncoding, hasMark);
    }

    public static Writing of(Format format) {
        return new Writing(format, null, false, Grouping.AUTO, false);
    }

    public Writing by(Grouping other) {
        return new Writing(format, delimiter, append, other, spreadsheetSafe, style, quote, encoding, hasMark);
    }

    public Writing appending(boolean other) {
        return new Writing(format, delimiter, other, grouping, spreadsheetSafe, style, quote, encoding, hasMark);
    }

    /**
     * Returns options for a file that will be read back with the input's encoding setting. If the encodings differ, the
     * file gets a byte order mark, which is the only way to override that setting.
     */
    public Writing toBeReadAs(Charset inputEncoding) {
        return new Writing(
                format,
                delimiter,
                append,
                grouping,
                spreadsheetSafe,
                style,
                quote,
                encoding,
                !inputEncoding.equals(encoding));
    }

    /** Returns whether each line is a JSON array of the rows that one input row produced. */
    boolean hasArrayLines() {
        return format == Format.JSONL && grouping == Grouping.ALWAYS;
    }

    /** Returns whether every possible text value can be written with these options. */
    boolean holdsAnyText() {
        return quote != null && encoding.equals(StandardCharsets.UTF_8);
    }

    char delimiterOrUsual() {
        return requireNonNullElse(delimiter, format == Format.TSV ? '\t' : ',');
    }
}
