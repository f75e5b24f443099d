package io.github.callpipe.internal.formats;

/** Which output rows belong together. */
public enum Grouping {
    /** All of the run's. */
    AUTO,
    /** Those of one input row. */
    ALWAYS,
    /** Each is alone. */
    NEVER
}
