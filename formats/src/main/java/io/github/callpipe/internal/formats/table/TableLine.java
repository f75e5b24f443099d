package io.github.callpipe.internal.formats.table;

import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.value.ValueText;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A record of a CSV file, or a row of a sheet.
 *
 * @param number the line on which the record starts, from 1
 * @param cells the values, with null for an unquoted empty cell
 * @param fault the reason why a cell cannot be read, or null
 */
public record TableLine(
        long number, @Nullable Object[] cells, @Nullable String fault, TableLineRole role) {
    public enum TableLineRole {
        ORDINARY,
        /** The line has a formula that sums the cells above it. */
        SUM,
        /** The line is not a data row, but still counts as a line of the footer. */
        SKIPPED
    }

    public TableLine(long number, @Nullable Object[] cells) {
        this(number, cells, null, TableLineRole.ORDINARY);
    }

    public TableLine withCells(@Nullable Object[] others) {
        return new TableLine(number, others, fault, role);
    }

    static boolean isEmpty(@Nullable Object cell) {
        return cell == null || (cell instanceof String text && text.isBlank());
    }

    /** Returns null for a null cell, and for a column beyond the last cell. */
    @Nullable
    Object cell(int column) {
        return column < cells.length ? cells[column] : null;
    }

    /**
     * Returns a cell as a column name, without surrounding spaces or a byte order mark. A null cell gives an empty
     * string.
     */
    String cellAsName(int column) {
        Object cell = cell(column);
        return cell == null
                ? ""
                : ValueText.of(cell)
                        .replace('\u00a0', ' ')
                        .replace('\ufeff', ' ')
                        .strip();
    }

    /** Returns the number of cells up to and including the last non-empty cell. */
    public int width() {
        int width = cells.length;
        while (width > 0 && isEmpty(cells[width - 1])) {
            width--;
        }
        return width;
    }

    int nonEmptyCellCount() {
        return (int) Stream.of(cells).filter(cell -> !isEmpty(cell)).count();
    }

    public boolean isRejectsHeader() {
        return FileBackedSource.isRejectsHeader(Arrays.asList(cells));
    }
}
