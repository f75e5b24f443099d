package io.github.callpipe.internal.engine.policy;

/** A fact about the state of a run that {@link RecoveryPolicy} takes into account. */
public enum RecoveryFact {
    /** The batch had one row, which was the only row in its transaction. */
    ALONE,
    /** The last row's failure may be due to batching, for example because the whole statement timed out. */
    CAUSED_BY_BATCH,
    /** The batch ran outside a transaction. */
    AUTO_COMMIT,
    /** The row was not called, because it already carried a failure from the input or from an earlier attempt. */
    FAILURE_KNOWN,
    /** The open transaction holds finished rows. */
    EARLIER_ROWS,
    /** Some failed rows are deferred until it is known whether the rows or the job are at fault. */
    HELD_ROWS,
    /** With this row, too many consecutive rows have failed with the same error. */
    ENDS_STREAK,
    /** The transaction may be retried at least once more. */
    TRANSACTION_TRIES_LEFT,
    /** The row may be retried at least once more. */
    ROW_TRIES_LEFT,
    REJECTS_LEFT,
    /** A rollback has shown that the table which does not support savepoints is only read. */
    PROBED,
    /** The rows have already been run with deferred constraints checked after each row. */
    CHECKED,
    /** The database has already made the transaction's work permanent. */
    IRREVOCABLE,
    STOP_REQUESTED
}
