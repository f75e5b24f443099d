package io.github.callpipe.internal.formats.xlsx;

import io.github.callpipe.internal.message.Words;
import java.io.IOException;

/**
 * A rectangle of cells, such as B2:D4.
 *
 * @param firstRow the first row, counted from 1
 * @param firstColumn the first column, counted from 0
 */
record CellRange(int firstRow, int lastRow, int firstColumn, int lastColumn) {
    static final int MAX_COLUMNS = 16_384;

    private static final int LETTERS = 26;

    static CellRange parse(String range) throws IOException {
        String first = range.replaceFirst(":.*", "").replace("$", "");
        String last = range.replaceFirst(".*:", "").replace("$", "");
        return new CellRange(row(first), row(last), column(first), column(last));
    }

    private static int row(String address) throws IOException {
        return XlsxPartReader.parseInt(address.replaceFirst("^\\p{Alpha}+", ""));
    }

    static int column(String address) throws IOException {
        int column = 0;
        for (int i = 0; i < address.length() && column <= MAX_COLUMNS; i++) {
            int letter = Character.toUpperCase(address.charAt(i)) - 'A';
            if (letter < 0 || letter >= LETTERS) {
                break;
            }
            column = column * LETTERS + letter + 1;
        }
        if (column == 0) {
            throw XlsxPartReader.damaged(Words.quoted(address) + " is no cell's address");
        }
        return column - 1;
    }

    static String columnLetters(int column) {
        return (column < LETTERS ? "" : columnLetters(column / LETTERS - 1)) + (char) ('A' + column % LETTERS);
    }
}
