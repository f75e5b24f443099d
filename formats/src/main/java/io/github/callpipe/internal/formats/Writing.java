package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElse;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How to write an output.
 *
 * @param spreadsheetSafe whether CSV text that a spreadsheet would take for a formula gets an apostrophe in front
 */
public record Writing(
        Format format,
        @Nullable Character delimiter,
        boolean append,
        Grouping grouping,
        boolean spreadsheetSafe,
        Set<CsvStyle> style) {
    public Writing(
            Format format, @Nullable Character delimiter, boolean append, Grouping grouping, boolean spreadsheetSafe) {
        this(format, delimiter, append, grouping, spreadsheetSafe, Set.of());
    }

    public Writing in(Set<CsvStyle> other) {
        return new Writing(format, delimiter, append, grouping, spreadsheetSafe, other);
    }

    public static Writing of(Format format) {
        return new Writing(format, null, false, Grouping.AUTO, false);
    }

    public Writing by(Grouping other) {
        return new Writing(format, delimiter, append, other, spreadsheetSafe, style);
    }

    public Writing appending(boolean other) {
        return new Writing(format, delimiter, other, grouping, spreadsheetSafe, style);
    }

    /** Whether each line is an array of the rows that one input row gave. */
    boolean hasArrayLines() {
        return format == Format.JSONL && grouping == Grouping.ALWAYS;
    }

    char delimiterOrUsual() {
        return requireNonNullElse(delimiter, format == Format.TSV ? '\t' : ',');
    }
}
