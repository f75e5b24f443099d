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
 * @param hasByteOrderMark whether a UTF-8 file begins with a byte order mark
 */
public record WriteOptions(
        FileFormat format,
        @Nullable Character delimiter,
        boolean append,
        OutputGrouping grouping,
        boolean spreadsheetSafe,
        Set<CsvStyle> style,
        @Nullable Character quote,
        Charset encoding,
        boolean hasByteOrderMark) {
    public WriteOptions(
            FileFormat fileFormat,
            @Nullable Character delimiter,
            boolean append,
            OutputGrouping outputGrouping,
            boolean spreadsheetSafe) {
        this(
                fileFormat,
                delimiter,
                append,
                outputGrouping,
                spreadsheetSafe,
                Set.of(),
                '"',
                StandardCharsets.UTF_8,
                false);
    }

    public WriteOptions withCsvStyle(Set<CsvStyle> otherStyle, @Nullable Character otherQuote, Charset otherEncoding) {
        return new WriteOptions(
                format,
                delimiter,
                append,
                grouping,
                spreadsheetSafe,
                otherStyle,
                otherQuote,
                otherEncoding,
                hasByteOrderMark);
    }

    public static WriteOptions of(FileFormat fileFormat) {
        return new WriteOptions(fileFormat, null, false, OutputGrouping.AUTO, false);
    }

    public WriteOptions withGrouping(OutputGrouping other) {
        return new WriteOptions(
                format, delimiter, append, other, spreadsheetSafe, style, quote, encoding, hasByteOrderMark);
    }

    public WriteOptions withAppend(boolean other) {
        return new WriteOptions(
                format, delimiter, other, grouping, spreadsheetSafe, style, quote, encoding, hasByteOrderMark);
    }

    /**
     * Returns options for a file that will be read back with the input's encoding setting. If the encodings differ, the
     * file gets a byte order mark, which is the only way to override that setting.
     */
    public WriteOptions toBeReadAs(Charset inputEncoding) {
        return new WriteOptions(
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
        return format == FileFormat.JSONL && grouping == OutputGrouping.ALWAYS;
    }

    /** Returns whether every possible text value can be written with these options. */
    boolean canWriteAnyText() {
        return quote != null && encoding.equals(StandardCharsets.UTF_8);
    }

    char delimiterOrDefault() {
        return requireNonNullElse(delimiter, format == FileFormat.TSV ? '\t' : ',');
    }
}
