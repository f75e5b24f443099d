package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;

/**
 * How often a run commits.
 *
 * @param rows the number of input rows in a transaction, or 0 for one transaction per batch, whatever the batch
 *     size
 */
public record CommitInterval(long rows) {
    public static final CommitInterval AUTO = new CommitInterval(0);
    public static final CommitInterval END = new CommitInterval(Long.MAX_VALUE);

    public static CommitInterval every(long rows) {
        if (rows < 1) {
            throw JobErrors.refused(Setting.COMMIT, " takes a number of rows from 1 up.");
        }
        return new CommitInterval(rows);
    }

    /** Returns whether a failure leaves all earlier rows committed, as auto-commit would. */
    public boolean keepsEarlierRows() {
        return rows <= 1;
    }

    public String settingValue() {
        return equals(AUTO) ? "auto" : equals(END) ? "end" : Long.toString(rows);
    }
}
