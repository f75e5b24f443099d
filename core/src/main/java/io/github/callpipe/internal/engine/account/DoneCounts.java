package io.github.callpipe.internal.engine.account;

import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.plan.row.WorkRow;

/** Counts the input rows that succeeded, and those among them that skipped a step or gave no output. */
public record DoneCounts(long rows, long keptFromStep, long withoutOutput) {
    public static final DoneCounts NONE = new DoneCounts(0, 0, 0);

    public DoneCounts plus(WorkRow row, RowSuccess success) {
        int size = row.size();
        return new DoneCounts(
                rows + size,
                keptFromStep + (success.skippedStep() ? size : 0),
                withoutOutput + (success.gaveOutput() ? 0 : size));
    }
}
