package io.github.callpipe.internal.input;

import java.util.Arrays;
import java.util.BitSet;

/** The line of each row, in about two bits a row: a clear bit stands for a line that is passed, and a set bit for a row. */
final class LineNumbers {
    private static final int ROWS_PER_MARK = 64;

    private final BitSet bits = new BitSet();

    /** The bit of every so many rows, from which the others are counted. */
    private int[] marks = new int[1];

    private int rows;
    private long lastLine;

    /** Takes the rows in order. The lines of an endless input are recorded only as far as the bits can be counted. */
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

    /** 0 for a row that has not been added. */
    synchronized long of(long row) {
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
