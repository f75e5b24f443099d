package io.github.callpipe.internal.run;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.Transactions;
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
    }

    void rollback() throws SQLException {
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
