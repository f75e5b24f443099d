package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.Transactions;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;

/**
 * Begins and ends all transactions of one connection. The run loop decides when the rows' transactions end, and any
 * other work asks for a separate transaction. Inside a transaction that Callpipe must not commit (the caller's, or a
 * dry run's), savepoints take the place of transactions.
 */
public final class Transaction {
    public interface Work<E extends Exception> {
        void run() throws SQLException, E;
    }

    private final Link link;
    private final Transactions rules;
    private final boolean callers;
    private boolean dryRun;
    private boolean leftWork;
    private @Nullable Savepoint start;

    /**
     * This is the value of {@link Link#pulse} when the last transaction ended. While the counter is unchanged, there is
     * nothing to commit or roll back.
     */
    private long endedAt = -1;

    /** This work runs at the start of every transaction until one transaction commits. */
    private Link.@Nullable Work prologue;

    private boolean prologueHasRun;

    /**
     * This savepoint follows work at the start of the first transaction that cannot be repeated. Rollbacks go back only
     * as far as this savepoint.
     */
    private @Nullable Savepoint afterPreparation;

    private boolean lostPreparation;

    /** These hints describe the work that ran last. */
    private Hints hints = Hints.NONE;

    private Transactions.@Nullable Rehearsal rehearsal;

    Transaction(Link link, Transactions rules, boolean callers) {
        this.link = link;
        this.rules = rules;
        this.callers = callers;
    }

    /**
     * Turns auto-commit on, which is a connection's state between runs, unless the connection is in the caller's
     * transaction.
     *
     * @return an action that restores the original mode
     */
    Link.Work takeOver() throws SQLException {
        Connection connection = link.connection();
        if (callers || connection.getAutoCommit()) {
            return () -> {};
        }
        connection.setAutoCommit(true);
        return () -> connection.setAutoCommit(false);
    }

    public boolean isNested() {
        return callers || dryRun;
    }

    public void runs(Hints next) {
        hints = next;
    }

    public void begin(boolean autoCommit) throws SQLException {
        if (lostPreparation) {
            throw new SQLException(
                    "the work of hook before-loop or of the input's query was lost with the transaction, and cannot be done again since the run has used it",
                    Failure.GENERAL);
        }
        if (link.connection().getAutoCommit() != autoCommit) {
            rules.setAutoCommit(link, autoCommit);
            endedAt = link.pulse();
        }
        boolean begins = isNested() && start == null;
        if (begins) {
            start = Savepoints.set(link);
        }
        if (prologue != null && !prologueHasRun) {
            prologueHasRun = true;
            prologue.run();
        }
        if (begins && dryRun) {
            rehearsal = rules.rehearse(link);
        }
    }

    /** Runs work that becomes part of the next transaction to commit. After a rollback, the work is run again. */
    public void beginWith(Link.Work work) throws SQLException {
        begin(false);
        Link.Work earlier = prologue;
        prologue = earlier == null
                ? work
                : () -> {
                    earlier.run();
                    work.run();
                };
        prologueHasRun = true;
        work.run();
    }

    /**
     * Sets a savepoint after the open transaction's work so far, which cannot be repeated. If that work is lost before
     * a commit, no further transaction can begin.
     */
    public void protectPreparation() throws SQLException {
        afterPreparation = Savepoints.set(link);
    }

    /** Returns whether work that preceded the rows is still uncommitted. */
    public boolean hasOpenPreparation() {
        return prologue != null || afterPreparation != null || lostPreparation;
    }

    public void commit() throws SQLException {
        if (afterPreparation != null && !isNested()) {
            // A failed commit would roll back the preparation too, so the deferred checks run first.
            rules.checkDeferred(link);
        }
        Savepoint savepoint = start;
        if (savepoint != null) {
            if (rehearsal != null) {
                rehearsal.commit(hints);
            }
            Savepoints.release(link, savepoint);
            start = null;
        } else if (isOpen()) {
            rules.commit(link);
            endedAt = link.pulse();
        }
        hints = Hints.NONE;
        prologue = null;
        afterPreparation = null;
    }

    /** @return false if the server reported that some work could not be rolled back */
    public boolean rollback() throws SQLException {
        Savepoint prepared = afterPreparation;
        if (prepared != null) {
            try {
                boolean complete = Savepoints.undo(link, prepared, () -> !rules.keptWork(link, hints));
                protectPreparation();
                return complete;
            } catch (SQLException e) {
                afterPreparation = null;
                lostPreparation = true;
            }
        }
        prologueHasRun = false;
        Savepoint savepoint = start;
        start = null;
        if (savepoint != null) {
            return Savepoints.undo(link, savepoint, () -> !rules.keptWork(link, hints));
        }
        return isNested() || rollBackAll(hints);
    }

    private boolean rollBackAll(Hints ofLast) throws SQLException {
        if (link.connection().getAutoCommit() || link.pulse() == endedAt) {
            return true;
        }
        rules.rollBack(link);
        boolean complete = !rules.keptWork(link, ofLast);
        endedAt = link.pulse();
        return complete;
    }

    /** Resets the state after the lost connection has been replaced. */
    void wasLost() {
        prologueHasRun = false;
        hints = Hints.NONE;
        endedAt = -1;
    }

    /**
     * Runs the work that is needed to resume after a lost connection.
     *
     * @param committed whether the transaction that was open is known to have been committed
     */
    public void resume(boolean committed, Link.Work work) throws SQLException {
        prologue = committed ? null : prologue;
        lostPreparation |= !committed && afterPreparation != null;
        afterPreparation = null;
        if (hasOpenPreparation()) {
            begin(false);
        }
        work.run();
        if (prologue == null) {
            commit();
        }
    }

    /**
     * Returns whether unrepeatable work that preceded the rows has been lost, in which case no transaction can begin
     * any more.
     */
    public boolean hasLostPreparation() {
        return lostPreparation;
    }

    /** Runs read-only work in the open transaction. If no transaction is open, the work leaves none open. */
    public void reading(Link.Work work) throws SQLException {
        if (isOpen()) {
            work.run();
        } else {
            alone(false, work::run);
        }
    }

    /** Rolls back a transaction that a failed script began in SQL and did not end. */
    public void rollBackScripts() throws SQLException {
        rules.rollBackScript(link);
    }

    /** Records that a routine or the server has ended the transaction, which also discards the savepoint. */
    public void wasEnded() {
        start = null;
    }

    private boolean isOpen() throws SQLException {
        return !isNested() && !link.connection().getAutoCommit() && link.pulse() != endedAt;
    }

    /**
     * Runs the work and commits it separately. The prologue of the open transaction is rolled back first, and runs
     * again at the next {@link #begin}.
     */
    public <E extends Exception> void alone(boolean autoCommit, Work<E> work) throws SQLException, E {
        Link.Work kept = prologue;
        Savepoint prepared = afterPreparation;
        afterPreparation = null;
        prologue = null;
        try {
            if (kept != null || prepared != null) {
                rollback();
            }
            begin(autoCommit);
            work.run();
            commit();
        } finally {
            prologue = kept;
            afterPreparation = prepared;
        }
    }

    public <T extends @Nullable Object> T undoing(Link.Exchange<T> work) throws SQLException {
        link.connection().setAutoCommit(false);
        Savepoint before = callers ? Savepoints.set(link) : null;
        try {
            return work.run();
        } finally {
            Threads.tryTo("undoing", () -> {
                if (before != null) {
                    Savepoints.undo(link, before);
                } else {
                    leftWork = !rollBackAll(Hints.NONE);
                    rules.setAutoCommit(link, true);
                }
            });
        }
    }

    /**
     * Runs work that commits, and rolls it all back like {@link #undoing}. Each of its commits only performs the checks
     * of a real commit.
     */
    public <T extends @Nullable Object> T asDryRun(Link.Exchange<T> work) throws SQLException {
        dryRun = true;
        leftWork = false;
        try {
            return undoing(work);
        } finally {
            dryRun = false;
            start = null;
            afterPreparation = null;
            rehearsal = null;
        }
    }

    /** Returns whether the server reported that some of the last dry run's work could not be rolled back. */
    public boolean leftWork() {
        return leftWork;
    }

    /**
     * Runs work whose failure must not abort the caller's transaction. Inside the caller's transaction, the work is
     * always rolled back to a savepoint.
     */
    public <T> T sparing(Link.Exchange<T> work) throws SQLException {
        return callers ? undoing(work) : work.run();
    }

    /** Runs work that changes nothing, and whose failure must not abort the open transaction. */
    public <T extends @Nullable Object> T trying(Link.Exchange<T> work) throws SQLException {
        if (link.connection().getAutoCommit()) {
            return work.run();
        }
        Savepoint before = Savepoints.set(link);
        try {
            return work.run();
        } finally {
            Savepoints.undo(link, before);
        }
    }

    /** Rolls back any open transaction, and returns to auto-commit. */
    void leave() throws SQLException {
        prologue = null;
        afterPreparation = null;
        lostPreparation = false;
        rollback();
        if (!isNested() && !link.connection().getAutoCommit()) {
            rules.setAutoCommit(link, true);
        }
    }
}
