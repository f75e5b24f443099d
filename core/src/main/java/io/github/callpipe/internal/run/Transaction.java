package io.github.callpipe.internal.run;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.Transactions;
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

    Transaction(Link link, Transactions rules, boolean callers, boolean dryRun) {
        this.link = link;
        this.rules = rules;
        this.nested = callers || dryRun;
        this.dryRun = dryRun;
    }

    boolean isNested() {
        return nested;
    }

    void begin(boolean withAutoCommit) throws SQLException {
        autoCommit = withAutoCommit;
        Connection connection = link.connection();
        if (connection.getAutoCommit() != autoCommit) {
            link.send(() -> connection.setAutoCommit(autoCommit));
        }
        if (nested && start == null) {
            start = Savepoints.set(link);
        }
        if (prologue != null && !hasPrologue) {
            hasPrologue = true;
            prologue.run();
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
        begin(false);
    }

    void commit() throws SQLException {
        Savepoint savepoint = start;
        if (savepoint != null) {
            if (dryRun) {
                rules.checkDeferred(link);
            }
            Savepoints.release(link, savepoint);
            start = null;
        } else if (isOpen()) {
            rules.commit(link);
        }
        prologue = null;
    }

    void rollback() throws SQLException {
        hasPrologue = false;
        Savepoint savepoint = start;
        start = null;
        if (savepoint != null) {
            Savepoints.undo(link, savepoint);
        } else if (isOpen()) {
            rules.rollBack(link);
        }
    }

    /** The routine ended the transaction, and with it the savepoint. */
    void wasEnded() {
        start = null;
    }

    private boolean isOpen() throws SQLException {
        return !nested && !link.connection().getAutoCommit();
    }
}
