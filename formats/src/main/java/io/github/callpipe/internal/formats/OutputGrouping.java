package io.github.callpipe.internal.formats;

/** Which output rows belong together. */
public enum OutputGrouping {
    /** All rows of the run form one group. */
    AUTO,
    /** The output rows of one input row form a group. */
    ALWAYS,
    /** Each output row is its own group. */
    NEVER
}
