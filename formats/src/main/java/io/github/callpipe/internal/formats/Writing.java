package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElse;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How to write an output.
 *
 * @param spreadsheetSafe whether CSV text that a spreadsheet would take for a formula gets an apostrophe in front
 * @param quote what encloses a cell; null if nothing does
 * @param hasMark whether a file of UTF-8 begins with a byte order mark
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

    /** For a file that will be read under the input's encoding, where only a byte order mark can say otherwise. */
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

    /** Whether each line is an array of the rows that one input row gave. */
    boolean hasArrayLines() {
        return format == Format.JSONL && grouping == Grouping.ALWAYS;
    }

    /** Whether there is no text that it cannot write. */
    boolean holdsAnyText() {
        return quote != null && encoding.equals(StandardCharsets.UTF_8);
    }

    char delimiterOrUsual() {
        return requireNonNullElse(delimiter, format == Format.TSV ? '\t' : ',');
    }
}
