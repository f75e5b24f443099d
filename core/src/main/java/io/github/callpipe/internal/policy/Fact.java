package io.github.callpipe.internal.policy;

/** Something about the state of a run that {@link Recovery} takes into account. */
public enum Fact {
    /** The batch was one row, and the only one of its transaction. */
    ALONE,
    /** The last row's failure may be due to the batch, as when the time for the whole statement ran out. */
    CAUSED_BY_BATCH,
    /** The batch ran outside a transaction. */
    AUTO_COMMIT,
    /** The row was not called: it came with its failure, from the input or from an earlier try. */
    FAILURE_KNOWN,
    /** The open transaction holds finished rows. */
    EARLIER_ROWS,
    /** Failed rows wait to learn whether their error is their own or the job's. */
    HELD_ROWS,
    /** With this row, too many in a row have failed alike. */
    ENDS_STREAK,
    /** The transaction may be tried once more. */
    TRANSACTION_TRIES_LEFT,
    /** The row may be tried once more. */
    ROW_TRIES_LEFT,
    REJECTS_LEFT,
    /** A rollback has shown that the table which allows no savepoint is only read. */
    PROBED,
    /** The rows have already been run with the checks of a commit after each row. */
    CHECKED,
    /** The database has kept the transaction's work already. */
    IRREVOCABLE,
    STOP_REQUESTED
}
