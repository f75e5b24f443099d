package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * How to write an output.
 *
 * @param spreadsheetSafe whether CSV text that a spreadsheet would take for a formula gets an apostrophe in front
 */
public record Writing(
        Format format, @Nullable Character delimiter, boolean append, Grouping grouping, boolean spreadsheetSafe) {
    public static Writing of(Format format) {
        return new Writing(format, null, false, Grouping.AUTO, false);
    }

    public Writing by(Grouping other) {
        return new Writing(format, delimiter, append, other, spreadsheetSafe);
    }

    Writing appending(boolean other) {
        return new Writing(format, delimiter, other, grouping, spreadsheetSafe);
    }

    /** Whether each line is an array of the rows that one input row gave. */
    boolean hasArrayLines() {
        return format == Format.JSONL && grouping == Grouping.ALWAYS;
    }

    char delimiterOrUsual() {
        return requireNonNullElse(delimiter, format == Format.TSV ? '\t' : ',');
    }
}
