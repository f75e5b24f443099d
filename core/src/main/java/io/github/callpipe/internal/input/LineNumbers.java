package io.github.callpipe.internal.input;

import java.util.Arrays;
import java.util.BitSet;

/**
 * Stores the line number of each row in about two bits per row. A clear bit advances the line, and a set bit stands for
 * a row.
 */
final class LineNumbers {
    private static final int ROWS_PER_MARK = 64;

    private final BitSet bits = new BitSet();

    /** Holds the bit index of every {@link #ROWS_PER_MARK}th row, from which the bits of the other rows are counted. */
    private int[] marks = new int[1];

    private int rows;
    private long lastLine;

    /**
     * Rows must be added in order. For an endless input, lines are recorded only while the bit index fits in an int.
     */
    synchronized void add(long row, long line) {
        lastLine = Math.max(lastLine, line);
        if (row != rows + 1 || row + lastLine >= Integer.MAX_VALUE) {
            return;
        }
        int bit = (int) (row + lastLine);
        bits.set(bit);
        if (rows % ROWS_PER_MARK == 0) {
            int mark = rows / ROWS_PER_MARK;
            marks = mark < marks.length ? marks : Arrays.copyOf(marks, 2 * mark);
            marks[mark] = bit;
        }
        rows++;
    }

    synchronized long lastLine() {
        return lastLine;
    }

    /** Returns the row's line, or 0 if the row has not been added. */
    synchronized long lineOf(long row) {
        if (row < 1 || row > rows) {
            return 0;
        }
        int bit = marks[(int) (row - 1) / ROWS_PER_MARK];
        for (long left = (row - 1) % ROWS_PER_MARK; left > 0; left--) {
            bit = bits.nextSetBit(bit + 1);
        }
        return bit - row;
    }
}
