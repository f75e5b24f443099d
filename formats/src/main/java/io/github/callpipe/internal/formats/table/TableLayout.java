package io.github.callpipe.internal.formats.table;

import static java.util.Objects.requireNonNullElse;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the user said of how a table lies in its file.
 *
 * @param headerRow the line of the header, from 1; 0 if there is none; null to find it
 * @param headerLines how many lines the header has, not counting empty ones; null for one
 * @param footerLines how many lines at the end are no rows, counted from the last that is not empty
 * @param padsRows whether a row with too few cells is filled with nulls
 * @param hasRowNames whether each row begins with a cell that the header has no name for, as R writes it
 * @param nulls the texts that mean null, besides a bare empty cell
 */
public record TableLayout(
        @Nullable Integer headerRow,
        @Nullable Integer headerLines,
        int footerLines,
        boolean padsRows,
        boolean hasRowNames,
        Set<String> nulls) {
    public static final TableLayout USUAL = new TableLayout(null, null, 0, false, false, Set.of());

    /** That of a file of rejects, whatever was said of the input that it came from. */
    public static final TableLayout OF_REJECTS = new TableLayout(1, null, 0, false, false, Set.of());

    private static final int SAMPLE_LINES = 200;

    /** How many lines to read ahead, to find the header and see how rows fit it. */
    public int sampleLines() {
        return SAMPLE_LINES + requireNonNullElse(headerRow, 0);
    }

    /** Whether nothing was said of where the header is, or of what is special about it. */
    boolean seeksHeader() {
        return headerRow == null && headerLines == null && !hasRowNames;
    }
}
