package io.github.callpipe.internal.job;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;

/** @param rows how many input rows make a transaction; 0 for a batch, however long */
public record Commit(long rows) {
    public static final Commit AUTO = new Commit(0);
    public static final Commit END = new Commit(Long.MAX_VALUE);

    public static Commit every(long rows) {
        if (rows < 1) {
            throw Problem.refused(Setting.COMMIT, " takes a number of rows from 1 up.");
        }
        return new Commit(rows);
    }

    /** Whether a failure leaves every row before it committed, as auto-commit would. */
    public boolean keepsEarlierRows() {
        return rows <= 1;
    }

    public String word() {
        return equals(AUTO) ? "auto" : equals(END) ? "end" : Long.toString(rows);
    }
}
