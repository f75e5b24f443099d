package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;

/**
 * The part of the input to process: {@code limit} rows starting at row {@code from}, minus the skipped rows. The first
 * row is 1.
 */
public record InputRange(long from, long limit, RowNumberSet skipped) {
    public static final InputRange ALL = new InputRange(1, Long.MAX_VALUE, RowNumberSet.NONE);

    public InputRange {
        if (from < 1) {
            throw JobErrors.refused(Setting.FROM_ROW, " must be 1 or more: the first data row is 1.");
        }
        if (limit < 0) {
            throw JobErrors.refused(Setting.LIMIT, " must be 0 or more.");
        }
    }

    public long last() {
        return limit > Long.MAX_VALUE - from ? Long.MAX_VALUE : from + limit - 1;
    }

    public boolean includes(long row) {
        return row >= from && row <= last() && skipped.firstOutside(row) == row;
    }

    /** Returns how many rows the range takes from an input of this many rows. */
    public long countWithin(long rows) {
        long last = Math.min(rows, last());
        return last < from ? 0 : RowNumberSet.of(from, last).without(skipped).size();
    }
}
