package io.github.callpipe.internal.run;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Pooler;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.routine.Signs;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;

/**
 * The run's transactions. Inside a transaction that is not the run's to commit (the caller's, or a dry run's), each is
 * a savepoint.
 */
final class Transaction {
    private final Link link;
    private final Transactions rules;
    private final boolean nested;
    private final boolean dryRun;
    private @Nullable Savepoint start;
    private boolean autoCommit;

    /** What the first transaction begins with, until one has been committed. */
    private Link.@Nullable Work prologue;

    private boolean hasPrologue;

    /** Of what was run last. */
    private Signs signs = Signs.NONE;

    private Transactions.@Nullable Rehearsal rehearsal;

    Transaction(Link link, Transactions rules, boolean callers, boolean dryRun) {
        this.link = link;
        this.rules = rules;
        this.nested = callers || dryRun;
        this.dryRun = dryRun;
    }

    boolean isNested() {
        return nested;
    }

    void runs(Signs next) {
        signs = next;
    }

    /** Why nothing can run outside a transaction now, or null. */
    @Nullable
    String obstacleToAutoCommit() {
        Pooler pooler = link.pooler();
        return pooler == null ? null : pooler.obstacleToAutoCommit();
    }

    /** Whether a commit since the last time of asking had to drop temporary tables. */
    boolean droppedTables() {
        Pooler pooler = link.pooler();
        return pooler != null && pooler.droppedTables();
    }

    void begin(boolean withAutoCommit) throws SQLException {
        autoCommit = withAutoCommit;
        Connection connection = link.connection();
        if (connection.getAutoCommit() != autoCommit) {
            link.send(() -> connection.setAutoCommit(autoCommit));
        }
        boolean begins = nested && start == null;
        if (begins) {
            start = Savepoints.set(link);
        }
        if (prologue != null && !hasPrologue) {
            hasPrologue = true;
            prologue.run();
        }
        if (begins && dryRun) {
            rehearsal = rules.rehearse(link);
        }
    }

    /** The work is part of the next transaction that commits: after a rollback it is done again. */
    void beginWith(Link.Work work) {
        prologue = work;
    }

    interface Aside {
        void run() throws SQLException, IOException;
    }

    /** Commits the work by itself. What the open transaction began with is undone, and done again at the next begin. */
    void setPrologueAside(Aside work) throws SQLException, IOException {
        Link.Work kept = prologue;
        if (kept != null) {
            rollback();
        }
        prologue = null;
        begin(false);
        work.run();
        commit();
        prologue = kept;
    }

    void commit() throws SQLException {
        Savepoint savepoint = start;
        if (savepoint != null) {
            if (rehearsal != null) {
                rehearsal.commit(signs);
            }
            Savepoints.release(link, savepoint);
            start = null;
        } else if (isOpen()) {
            rules.commit(link);
        }
        signs = Signs.NONE;
        prologue = null;
    }

    /** @return false if the server said that some work stays */
    boolean rollback() throws SQLException {
        hasPrologue = false;
        Savepoint savepoint = start;
        start = null;
        if (savepoint != null) {
            return Savepoints.undo(link, savepoint, () -> !rules.keptWork(link, signs));
        } else if (isOpen()) {
            rules.rollBack(link);
            return !rules.keptWork(link, signs);
        }
        return true;
    }

    /** The routine ended the transaction, and with it the savepoint. */
    void wasEnded() {
        start = null;
    }

    private boolean isOpen() throws SQLException {
        return !nested && !link.connection().getAutoCommit();
    }
}
