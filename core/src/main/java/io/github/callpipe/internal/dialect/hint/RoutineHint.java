package io.github.callpipe.internal.dialect.hint;

/** A trait of a routine, inferred from its source and from the source of the routines that it references. */
public enum RoutineHint {
    /** The routine commits, explicitly or through a statement that commits implicitly. */
    COMMITS,
    ROLLS_BACK,
    /** The routine starts a transaction before it writes, so starting that transaction commits none of its work. */
    BEGINS_BEFORE_WRITING,
    /** The routine might end the transaction: its source is hidden, or it runs dynamic SQL. */
    OPAQUE,
    /** The routine does something that lasts until the end of the transaction, or that happens at its end. */
    NEEDS_OWN_TRANSACTION,
    /** The routine writes after it has rolled back, as a handler that logs its error does. */
    WRITES_AFTER_ROLLBACK,
    /** The routine goes on after an error, and an error handler around its call would keep it from doing so. */
    CONTINUES_AFTER_ERROR,
    /** In a batch, a failure of the routine may end a transaction that would have survived a single call. */
    BATCH_MAY_END_TRANSACTION,
    /**
     * The routine cannot run in a loop that commits each row. For example, it reads a value that is fixed for the whole
     * loop.
     */
    NEEDS_OWN_STATEMENT,
    /** The routine creates a temporary table that is dropped on commit. */
    DROPS_TEMP_TABLE_ON_COMMIT,
    /** The routine writes to a table that cannot roll back. */
    WRITES_WITHOUT_ROLLBACK,
    /** The routine creates a temporary table that cannot roll back, which does not count as lasting work. */
    USES_NON_TRANSACTIONAL_TEMP_TABLE,
    /** The routine controls transactions itself, or has a statement that cannot run in a transaction. */
    NEEDS_AUTO_COMMIT,
    /**
     * The routine changes its role or makes its transaction read-only, after which the journal cannot be written in
     * that transaction.
     */
    PREVENTS_JOURNAL_WRITE,
    /** The routine cannot be batched, and no user would expect it to be. */
    NOT_BATCHABLE,
    /**
     * The source shows no write. This justifies trying a faster way of calling, but never trusting that nothing is
     * written.
     */
    READS_ONLY,
    /** The catalog declares the routine free of side effects, so a call may be repeated. */
    NO_SIDE_EFFECTS,
    /**
     * The catalog declares that the result depends only on the arguments, so the routine cannot tell one transaction
     * from another.
     */
    DETERMINISTIC,
    /** Callpipe converts the routine's results, and may reject a value when it does. */
    CONVERTS_RESULTS,
    /** The result columns are known only after a call, so a later call may return a column that the output lacks. */
    HAS_DYNAMIC_COLUMNS,
    /**
     * The routine prints messages. Some servers keep messages, or attribute them to a row, only if asked to in advance.
     */
    PRINTS,
    /** The routine may have an error handler that rolls back part of its work, which the server still counts. */
    CATCHES_ERRORS,

    /** The routine may return result sets that its signature does not declare. */
    SENDS_RESULT_SETS
}
