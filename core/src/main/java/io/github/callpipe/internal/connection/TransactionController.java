package io.github.callpipe.internal.connection;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Savepoints;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;

/**
 * Begins and ends all transactions of one connection. The run loop decides when the rows' transactions end, and any
 * other work asks for a separate transaction. Inside a transaction that Callpipe must not commit (the caller's, or a
 * dry run's), savepoints take the place of transactions.
 */
public final class TransactionController {
    public interface TransactionalWork<E extends Exception> {
        void run() throws SQLException, E;
    }

    private final TrackedConnection link;
    private final TransactionSupport rules;
    private final boolean ownedByCaller;
    private boolean dryRun;
    private boolean wasRollbackIncomplete;
    private @Nullable Savepoint nestedSavepoint;

    /**
     * This is the value of {@link TrackedConnection#activityCounter} when the last transaction ended. While the counter is unchanged, there is
     * nothing to commit or roll back.
     */
    private long activityAtLastEnd = -1;

    /** This work runs at the start of every transaction until one transaction commits. */
    private TrackedConnection.@Nullable SqlRunnable prologue;

    private boolean prologueHasRun;

    /**
     * This savepoint follows work at the start of the first transaction that cannot be repeated. Rollbacks go back only
     * as far as this savepoint.
     */
    private @Nullable Savepoint preparationSavepoint;

    private boolean lostPreparation;

    /** These hints describe the work that ran last. */
    private RoutineHints lastHints = RoutineHints.NONE;

    private TransactionSupport.@Nullable SimulatedCommit simulatedCommit;

    TransactionController(TrackedConnection link, TransactionSupport rules, boolean ownedByCaller) {
        this.link = link;
        this.rules = rules;
        this.ownedByCaller = ownedByCaller;
    }

    /**
     * Turns auto-commit on, which is a connection's state between runs, unless the connection is in the caller's
     * transaction.
     *
     * @return an action that restores the original mode
     */
    TrackedConnection.SqlRunnable enableAutoCommit() throws SQLException {
        Connection connection = link.connection();
        if (ownedByCaller || connection.getAutoCommit()) {
            return () -> {};
        }
        connection.setAutoCommit(true);
        return () -> connection.setAutoCommit(false);
    }

    public boolean isNested() {
        return ownedByCaller || dryRun;
    }

    public void setCurrentHints(RoutineHints next) {
        lastHints = next;
    }

    public void begin(boolean autoCommit) throws SQLException {
        if (lostPreparation) {
            throw new SQLException(
                    "the work of hook before-loop or of the input's query was lost with the transaction, and cannot be done again since the run has used it",
                    Failure.GENERAL_ERROR_STATE);
        }
        if (link.connection().getAutoCommit() != autoCommit) {
            rules.setAutoCommit(link, autoCommit);
            activityAtLastEnd = link.activityCounter();
        }
        boolean begins = isNested() && nestedSavepoint == null;
        if (begins) {
            nestedSavepoint = Savepoints.set(link);
        }
        if (prologue != null && !prologueHasRun) {
            prologueHasRun = true;
            prologue.run();
        }
        if (begins && dryRun) {
            simulatedCommit = rules.beginSimulatedTransaction(link);
        }
    }

    /** Runs work that becomes part of the next transaction to commit. After a rollback, the work is run again. */
    public void beginWithPrologue(TrackedConnection.SqlRunnable sqlRunnable) throws SQLException {
        begin(false);
        TrackedConnection.SqlRunnable earlier = prologue;
        prologue = earlier == null
                ? sqlRunnable
                : () -> {
                    earlier.run();
                    sqlRunnable.run();
                };
        prologueHasRun = true;
        sqlRunnable.run();
    }

    /**
     * Sets a savepoint after the open transaction's work so far, which cannot be repeated. If that work is lost before
     * a commit, no further transaction can begin.
     */
    public void protectPreparation() throws SQLException {
        preparationSavepoint = Savepoints.set(link);
    }

    /** Returns whether work that preceded the rows is still uncommitted. */
    public boolean hasUncommittedPreparation() {
        return prologue != null || preparationSavepoint != null || lostPreparation;
    }

    public void commit() throws SQLException {
        if (preparationSavepoint != null && !isNested()) {
            // A failed commit would roll back the preparation too, so the deferred checks run first.
            rules.checkDeferredConstraints(link);
        }
        Savepoint savepoint = nestedSavepoint;
        if (savepoint != null) {
            if (simulatedCommit != null) {
                simulatedCommit.commit(lastHints);
            }
            Savepoints.release(link, savepoint);
            nestedSavepoint = null;
        } else if (isOpen()) {
            rules.commit(link);
            activityAtLastEnd = link.activityCounter();
        }
        lastHints = RoutineHints.NONE;
        prologue = null;
        preparationSavepoint = null;
    }

    /** @return false if the server reported that some work could not be rolled back */
    public boolean rollback() throws SQLException {
        Savepoint prepared = preparationSavepoint;
        if (prepared != null) {
            try {
                boolean complete =
                        Savepoints.rollBackTo(link, prepared, () -> !rules.wasRollbackIncomplete(link, lastHints));
                protectPreparation();
                return complete;
            } catch (SQLException e) {
                preparationSavepoint = null;
                lostPreparation = true;
            }
        }
        prologueHasRun = false;
        Savepoint savepoint = nestedSavepoint;
        nestedSavepoint = null;
        if (savepoint != null) {
            return Savepoints.rollBackTo(link, savepoint, () -> !rules.wasRollbackIncomplete(link, lastHints));
        }
        return isNested() || rollBackAll(lastHints);
    }

    private boolean rollBackAll(RoutineHints ofLast) throws SQLException {
        if (link.connection().getAutoCommit() || link.activityCounter() == activityAtLastEnd) {
            return true;
        }
        rules.rollBack(link);
        boolean complete = !rules.wasRollbackIncomplete(link, ofLast);
        activityAtLastEnd = link.activityCounter();
        return complete;
    }

    /** Resets the state after the lost connection has been replaced. */
    void onConnectionReplaced() {
        prologueHasRun = false;
        lastHints = RoutineHints.NONE;
        activityAtLastEnd = -1;
    }

    /**
     * Runs the work that is needed to resume after a lost connection.
     *
     * @param committed whether the transaction that was open is known to have been committed
     */
    public void resumeAfterReconnect(boolean committed, TrackedConnection.SqlRunnable sqlRunnable) throws SQLException {
        prologue = committed ? null : prologue;
        lostPreparation |= !committed && preparationSavepoint != null;
        preparationSavepoint = null;
        if (hasUncommittedPreparation()) {
            begin(false);
        }
        sqlRunnable.run();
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
    public void runReadOnly(TrackedConnection.SqlRunnable sqlRunnable) throws SQLException {
        if (isOpen()) {
            sqlRunnable.run();
        } else {
            runInOwnTransaction(false, sqlRunnable::run);
        }
    }

    /** Rolls back a transaction that a failed script began in SQL and did not end. */
    public void rollBackScriptTransaction() throws SQLException {
        rules.rollBackScriptTransaction(link);
    }

    /** Records that a routine or the server has ended the transaction, which also discards the savepoint. */
    public void onEndedExternally() {
        nestedSavepoint = null;
    }

    private boolean isOpen() throws SQLException {
        return !isNested() && !link.connection().getAutoCommit() && link.activityCounter() != activityAtLastEnd;
    }

    /**
     * Runs the work and commits it separately. The prologue of the open transaction is rolled back first, and runs
     * again at the next {@link #begin}.
     */
    public <E extends Exception> void runInOwnTransaction(boolean autoCommit, TransactionalWork<E> transactionalWork)
            throws SQLException, E {
        TrackedConnection.SqlRunnable kept = prologue;
        Savepoint prepared = preparationSavepoint;
        preparationSavepoint = null;
        prologue = null;
        try {
            if (kept != null || prepared != null) {
                rollback();
            }
            begin(autoCommit);
            transactionalWork.run();
            commit();
        } finally {
            prologue = kept;
            preparationSavepoint = prepared;
        }
    }

    public <T extends @Nullable Object> T runAndRollBack(TrackedConnection.SqlSupplier<T> work) throws SQLException {
        link.connection().setAutoCommit(false);
        Savepoint before = ownedByCaller ? Savepoints.set(link) : null;
        try {
            return work.run();
        } finally {
            BackgroundThreads.runQuietly("undoing", () -> {
                if (before != null) {
                    Savepoints.rollBackTo(link, before);
                } else {
                    wasRollbackIncomplete = !rollBackAll(RoutineHints.NONE);
                    rules.setAutoCommit(link, true);
                }
            });
        }
    }

    /**
     * Runs work that commits, and rolls it all back like {@link #runAndRollBack}. Each of its commits only performs the checks
     * of a real commit.
     */
    public <T extends @Nullable Object> T runAsDryRun(TrackedConnection.SqlSupplier<T> work) throws SQLException {
        dryRun = true;
        wasRollbackIncomplete = false;
        try {
            return runAndRollBack(work);
        } finally {
            dryRun = false;
            nestedSavepoint = null;
            preparationSavepoint = null;
            simulatedCommit = null;
        }
    }

    /** Returns whether the server reported that some of the last dry run's work could not be rolled back. */
    public boolean wasRollbackIncomplete() {
        return wasRollbackIncomplete;
    }

    /**
     * Runs work whose failure must not abort the caller's transaction. Inside the caller's transaction, the work is
     * always rolled back to a savepoint.
     */
    public <T> T runShieldingCallerTransaction(TrackedConnection.SqlSupplier<T> work) throws SQLException {
        return ownedByCaller ? runAndRollBack(work) : work.run();
    }

    /** Runs work that changes nothing, and whose failure must not abort the open transaction. */
    public <T extends @Nullable Object> T runShieldingOpenTransaction(TrackedConnection.SqlSupplier<T> work)
            throws SQLException {
        if (link.connection().getAutoCommit()) {
            return work.run();
        }
        Savepoint before = Savepoints.set(link);
        try {
            return work.run();
        } finally {
            Savepoints.rollBackTo(link, before);
        }
    }

    /** Rolls back any open transaction, and returns to auto-commit. */
    void rollBackAndRestoreAutoCommit() throws SQLException {
        prologue = null;
        preparationSavepoint = null;
        lostPreparation = false;
        rollback();
        if (!isNested() && !link.connection().getAutoCommit()) {
            rules.setAutoCommit(link, true);
        }
    }
}
