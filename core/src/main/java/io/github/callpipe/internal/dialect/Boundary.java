package io.github.callpipe.internal.dialect;

/** What the server's loop does between one row of a batch and the next. */
public sealed interface Boundary permits Boundary.Shared, Boundary.Replay, RowCommits {
    /** The rows share the open transaction. */
    enum Shared implements Boundary {
        /** Nothing stands between them. */
        PLAIN,
        /** After a refused commit, each row is followed by the checks of a commit, to find the one at fault. */
        CHECKED,
        /** In a dry run, each row is followed by the checks of a commit, and the batch ends where a commit would have cleaned up. */
        REHEARSED
    }

    /**
     * No call is made. The one row's outcome is read from what the loop wrote into the journal when it ran.
     *
     * @param report its pieces, in order
     */
    record Replay(Iterable<String> report) implements Boundary {}
}
