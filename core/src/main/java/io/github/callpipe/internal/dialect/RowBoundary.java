package io.github.callpipe.internal.dialect;

/** What the server's loop does between one row of a batch and the next. */
public sealed interface RowBoundary permits RowBoundary.SharedTransaction, RowBoundary.JournalReplay, RowCommits {
    /** The rows share the open transaction. */
    enum SharedTransaction implements RowBoundary {
        /** Nothing happens between the rows. */
        PLAIN,
        /** Each row is followed by the checks of a commit. This finds the row at fault after a commit has failed. */
        CHECKED,
        /** In a dry run, each row is followed by the checks of a commit, and the batch ends where a commit would have cleaned up. */
        REHEARSED
    }

    /**
     * Makes no call, but reads a single row's outcome from the report that the loop wrote into the journal earlier.
     *
     * @param report the pieces of the report, in order
     */
    record JournalReplay(Iterable<String> report) implements RowBoundary {}
}
