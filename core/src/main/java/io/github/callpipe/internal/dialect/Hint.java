package io.github.callpipe.internal.dialect;

/** What the source of a routine, and of those it names, shows. */
public enum Hint {
    /** It commits, in so many words or by a statement that does. */
    COMMITS,
    ROLLS_BACK,
    /** It starts a transaction before it writes, so that this alone commits none of its work. */
    BEGINS_FIRST,
    /** It might end the transaction: its source is hidden, or builds SQL as it runs. */
    OPAQUE,
    /** It does something that lasts until, or happens at, the end of the transaction. */
    NEEDS_OWN_TRANSACTION,
    /** It reads something that stands still for a whole statement, and so for a whole loop. */
    NEEDS_OWN_STATEMENT,
    /** It makes a temporary table that the commit drops. */
    DROPS_AT_COMMIT,
    /** It writes a table that cannot roll back. */
    WRITES_FOR_GOOD,
    /** It makes a temporary table that cannot roll back, which is no lasting work. */
    USES_SCRATCH_TABLE,
    /** It controls transactions itself, or has a statement that refuses one. */
    NEEDS_AUTO_COMMIT,
    /** It changes its role or makes its transaction read-only, after which no journal could be written in that transaction. */
    BARS_JOURNAL,
    /** It cannot share a round trip, and nobody would expect that. */
    RUNS_ALONE,
    /** It shows no write. That is a reason to try a quick form, and never one to trust it. */
    READS_ONLY,
    /** The catalog declares it free of effects, so it may be called again. */
    FREE_OF_EFFECTS,
    /** The catalog declares that its result depends on its arguments alone, so it cannot tell one transaction from another. */
    CONSTANT,
    /** Callpipe converts its results, and may then refuse one. */
    CONVERTS_RESULTS,
    /** Its result columns are known only once it has run, so a later call may bring one that the output lacks. */
    LEARNS_COLUMNS,
    /** It prints messages, which some servers keep, or tell the row of, only if they are asked to beforehand. */
    PRINTS,
    /** It may send result sets that its signature does not show. */
    SENDS_ROWS
}
