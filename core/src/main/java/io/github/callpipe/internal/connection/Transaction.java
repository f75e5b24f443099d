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
 * Begins and ends all transactions of one connection. The run loop says when those of the rows end; any other work asks
 * for one of its own. Inside a transaction that is not Callpipe's to commit, the caller's or a dry run's, each is a savepoint.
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

    /** The link's pulse when the last transaction ended. While it is the same, there is nothing to end. */
    private long endedAt = -1;

    /** What the first transaction begins with, until one has been committed. */
    private Link.@Nullable Work prologue;

    private boolean prologueHasRun;

    /** Stands after work at the start of the first transaction that cannot be done again. Rollbacks go back only to here. */
    private @Nullable Savepoint afterPreparation;

    private boolean lostPreparation;

    /** Of what was run last. */
    private Hints hints = Hints.NONE;

    private Transactions.@Nullable Rehearsal rehearsal;

    Transaction(Link link, Transactions rules, boolean callers) {
        this.link = link;
        this.rules = rules;
        this.callers = callers;
    }

    /**
     * Between runs, a connection has auto-commit on, unless it is in the caller's transaction.
     *
     * @return what puts it back as it was found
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

    /** Does work that is part of the next transaction that commits: after a rollback it is done again. */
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

    /** What the open transaction has done so far cannot be done again. If it is lost before a commit, no further transaction begins. */
    public void protectPreparation() throws SQLException {
        afterPreparation = Savepoints.set(link);
    }

    /** Whether work that came before the rows still waits for its commit. */
    public boolean hasOpenPreparation() {
        return prologue != null || afterPreparation != null || lostPreparation;
    }

    public void commit() throws SQLException {
        if (afterPreparation != null && !isNested()) {
            // A commit that is refused would take the preparation with it.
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

    /** @return false if the server said that some work stays */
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

    /** The link has a new connection. */
    void wasLost() {
        prologueHasRun = false;
        hints = Hints.NONE;
        endedAt = -1;
    }

    /**
     * Does what is needed to go on after a lost connection.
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

    /** Whether no transaction can begin any more, since work that came before the rows is lost. */
    public boolean hasLostPreparation() {
        return lostPreparation;
    }

    /** Runs work that only reads: in the open transaction, or else so that it leaves none open. */
    public void reading(Link.Work work) throws SQLException {
        if (isOpen()) {
            work.run();
        } else {
            alone(false, work::run);
        }
    }

    /** A script has begun a transaction in SQL, and failed before its end. */
    public void rollBackScripts() throws SQLException {
        rules.rollBackScript(link);
    }

    /** A routine or the server has ended the transaction, and with it the savepoint. */
    public void wasEnded() {
        start = null;
    }

    private boolean isOpen() throws SQLException {
        return !isNested() && !link.connection().getAutoCommit() && link.pulse() != endedAt;
    }

    /** Commits the work by itself. What the open transaction began with is undone, and done again at the next begin. */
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

    /** Runs work whose every effect is undone afterwards. */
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

    /** As {@link #undoing}, for work that commits: each commit only checks what a real one would. */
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

    /** Whether the server said of the last dry run that some work stays. */
    public boolean leftWork() {
        return leftWork;
    }

    /** Runs work whose failure must not spoil the caller's transaction. */
    public <T> T sparing(Link.Exchange<T> work) throws SQLException {
        return callers ? undoing(work) : work.run();
    }

    /** Runs work that changes nothing, and whose failure must not spoil the open transaction. */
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

    /** Undoes what is still open, and goes back to auto-commit. */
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
