package io.github.callpipe.internal.formats.table;

import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.ValueText;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A record of a CSV file, or a row of a sheet.
 *
 * @param number the line on which it starts, from 1
 * @param cells null for a bare empty cell
 * @param fault why a cell cannot be read, if one cannot
 */
public record Line(
        long number, @Nullable Object[] cells, @Nullable String fault, Role role) {
    public enum Role {
        ORDINARY,
        /** It has a formula that adds up the cells above it. */
        SUM,
        /** It is no row, though it counts as a line of a footer. */
        SKIPPED
    }

    public Line(long number, @Nullable Object[] cells) {
        this(number, cells, null, Role.ORDINARY);
    }

    /** The same line with other cells. */
    public Line with(@Nullable Object[] others) {
        return new Line(number, others, fault, role);
    }

    static boolean isEmpty(@Nullable Object cell) {
        return cell == null || (cell instanceof String text && text.isBlank());
    }

    /** Null also past the last cell. */
    @Nullable
    Object cell(int column) {
        return column < cells.length ? cells[column] : null;
    }

    /** The cell as a name: without spaces or a byte order mark around it, and empty for null. */
    String name(int column) {
        Object cell = cell(column);
        return cell == null
                ? ""
                : ValueText.of(cell)
                        .replace('\u00a0', ' ')
                        .replace('\ufeff', ' ')
                        .strip();
    }

    /** How many cells there are up to the last one that holds something. */
    public int width() {
        int width = cells.length;
        while (width > 0 && isEmpty(cells[width - 1])) {
            width--;
        }
        return width;
    }

    int filled() {
        return (int) Stream.of(cells).filter(cell -> !isEmpty(cell)).count();
    }

    /** Whether it is the header of a file of rejects. */
    public boolean headsRejects() {
        return SourceFile.areRejects(Arrays.asList(cells));
    }
}
