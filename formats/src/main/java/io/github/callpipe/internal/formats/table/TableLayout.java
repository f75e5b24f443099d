package io.github.callpipe.internal.formats.table;

import static java.util.Objects.requireNonNullElse;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The user's settings for how a table is laid out in its file.
 *
 * @param headerRow the header's line number, from 1; 0 if there is no header, or null to detect it
 * @param headerLines how many lines the header has, not counting empty lines, or null for one
 * @param footerLines how many lines at the end are not data rows, counted back from the last non-empty line
 * @param padsRows whether a row with too few cells is padded with nulls
 * @param hasRowNames whether each row begins with a cell that has no name in the header, as R writes it
 * @param nulls the texts that mean null, in addition to an unquoted empty cell
 */
public record TableLayout(
        @Nullable Integer headerRow,
        @Nullable Integer headerLines,
        int footerLines,
        boolean padsRows,
        boolean hasRowNames,
        Set<String> nulls) {
    public static final TableLayout DEFAULT = new TableLayout(null, null, 0, false, false, Set.of());

    /** A rejects file always has this layout, regardless of the settings for the input that it came from. */
    public static final TableLayout REJECTS_FILE = new TableLayout(1, null, 0, false, false, Set.of());

    private static final int SAMPLE_LINES = 200;

    /** Returns how many lines to read ahead, to find the header and see how well the rows fit it. */
    public int sampleLines() {
        return SAMPLE_LINES + requireNonNullElse(headerRow, 0);
    }

    /** Returns whether the header must be detected, because the settings say nothing about its position or form. */
    boolean needsHeaderDetection() {
        return headerRow == null && headerLines == null && !hasRowNames;
    }
}
