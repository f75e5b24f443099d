package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.message.Words;
import java.util.Locale;

/**
 * How far a run has got.
 *
 * @param total the number of rows to run, or -1 if it is not known
 * @param shareOfInput the fraction of the input's length that has been read, or -1 if it is not known
 */
record RunProgress(long rows, long rejects, long total, double shareOfInput) {
    /** Returns the fraction of the work that is done, or -1 if it is not known. */
    double share() {
        return total > 0 ? Math.min(1, (double) rows / total) : shareOfInput;
    }

    /** Returns the counts, with a total only if it is known rather than estimated. */
    String counts() {
        return (total < 0
                        ? Words.count(rows, "row")
                        : String.format(Locale.ROOT, "%,d of ", rows) + Words.count(total, "row"))
                + rejectsSuffix();
    }

    String rejectsSuffix() {
        return rejects == 0 ? "" : String.format(Locale.ROOT, ", %,d rejected", rejects);
    }
}
