package io.github.callpipe.internal.job;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;

/**
 * The part of the input to process: {@code limit} rows starting at row {@code from}, minus the skipped rows. The first
 * row is 1.
 */
public record Range(long from, long limit, RowSet skipped) {
    public static final Range ALL = new Range(1, Long.MAX_VALUE, RowSet.NONE);

    public Range {
        if (from < 1) {
            throw Problem.refused(Setting.FROM_ROW, " must be 1 or more: the first data row is 1.");
        }
        if (limit < 0) {
            throw Problem.refused(Setting.LIMIT, " must be 0 or more.");
        }
    }

    public long last() {
        return limit > Long.MAX_VALUE - from ? Long.MAX_VALUE : from + limit - 1;
    }

    public boolean takes(long row) {
        return row >= from && row <= last() && skipped.firstOutside(row) == row;
    }
}
