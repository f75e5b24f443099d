package io.github.callpipe.internal.job;

/** What the user wants done about an earlier run under the same checkpoint. */
public enum RerunMode {
    /** The user did not say. A named checkpoint resumes, and an unnamed checkpoint refuses the run. */
    UNSPECIFIED,
    RESUME,
    /** The rejected rows run again, followed by the rows that were not reached. */
    RETRY_REJECTS,
    START_OVER;

    /** Returns whether this mode is meaningless without a checkpoint. */
    public boolean continuesEarlierRun() {
        return this == RESUME || this == RETRY_REJECTS;
    }
}
