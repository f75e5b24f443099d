package io.github.callpipe.internal.job;

public enum OnStop {
    /** Cancel the running statement, wait for it, and roll back. */
    CANCEL,
    /** Drop the connection at once. */
    ABORT
}
