package io.github.callpipe.internal.job;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;

/**
 * How often a run commits.
 *
 * @param rows the number of input rows in a transaction, or 0 for one transaction per batch, whatever the batch
 *     size
 */
public record Commit(long rows) {
    public static final Commit AUTO = new Commit(0);
    public static final Commit END = new Commit(Long.MAX_VALUE);

    public static Commit every(long rows) {
        if (rows < 1) {
            throw Problem.refused(Setting.COMMIT, " takes a number of rows from 1 up.");
        }
        return new Commit(rows);
    }

    /** Returns whether a failure leaves all earlier rows committed, as auto-commit would. */
    public boolean keepsEarlierRows() {
        return rows <= 1;
    }

    public String word() {
        return equals(AUTO) ? "auto" : equals(END) ? "end" : Long.toString(rows);
    }
}
