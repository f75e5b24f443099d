package io.github.callpipe.internal.job;

/** What a run does when it is asked to stop. */
public enum OnStop {
    /** Cancel the running statement, wait for it, and roll back. */
    CANCEL,
    /** Drop the connection at once. */
    ABORT
}
