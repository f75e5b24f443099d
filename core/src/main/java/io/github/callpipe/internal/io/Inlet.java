package io.github.callpipe.internal.io;

/** Where a job's rows come from. */
public sealed interface Inlet {
    /** The steps run once. */
    record None() implements Inlet {}

    /** Whoever made the source closes it. */
    record Rows(Source source) implements Inlet {}

    /** A query on the job's own connection, made after the hooks and read to its end before the first step. */
    record Query(String sql) implements Inlet {}
}
