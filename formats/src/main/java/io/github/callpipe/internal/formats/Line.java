package io.github.callpipe.internal.formats;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A record of a CSV file, or a row of a sheet.
 *
 * @param number the line on which it starts, from 1
 * @param cells null for a bare empty cell
 */
public record Line(long number, @Nullable Object[] cells) {
    static boolean isEmpty(@Nullable Object cell) {
        return cell == null || (cell instanceof String text && text.isBlank());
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
}
