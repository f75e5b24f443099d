package io.github.callpipe.internal.job;

/** What the user wants done about an earlier run under the same checkpoint. */
public enum Rerun {
    /** A checkpoint with a name resumes. One without a name refuses. */
    UNSAID,
    RESUME,
    /** The rejected rows run again, and then the rest. */
    RETRY_REJECTS,
    START_OVER;

    /** Whether it has no meaning without a checkpoint. */
    public boolean takesUpEarlierRun() {
        return this == RESUME || this == RETRY_REJECTS;
    }
}
