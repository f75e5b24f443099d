package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ReflectiveCalls;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

final class MariaTransactions implements TransactionSupport {
    /** This is a flag in the status that the server sends with each response. */
    private static final int IN_TRANSACTION_FLAG = 1;

    /**
     * Lists every error code that batching may have caused, or at which a batch must stop. The SQLSTATE is of no use
     * here, because a routine can signal any SQLSTATE.
     */
    static final Map<Integer, FailureCause> FAULT_BY_ERROR_CODE = Map.ofEntries(
            Map.entry(1213, FailureCause.CAUSED_BY_CONTENTION),
            // A row has changed since the snapshot, under innodb_snapshot_isolation.
            Map.entry(1020, FailureCause.CAUSED_BY_CONTENTION),
            // A table has been rebuilt since the transaction began.
            Map.entry(1412, FailureCause.CAUSED_BY_CONTENTION),
            // A lock wait has timed out, or on MySQL was refused by NOWAIT.
            Map.entry(1205, FailureCause.CAUSED_BY_CONTENTION),
            Map.entry(3572, FailureCause.CAUSED_BY_CONTENTION),
            // MySQL's group replication has refused the commit.
            Map.entry(3101, FailureCause.CAUSED_BY_CONTENTION),
            Map.entry(1317, FailureCause.CANCELLED),
            // max_statement_time applies to the whole batch.
            Map.entry(1969, FailureCause.CAUSED_BY_BATCHING),
            // The transaction has outgrown max_binlog_cache_size.
            Map.entry(1197, FailureCause.CAUSED_BY_BATCHING),
            // SET TRANSACTION was run after a transaction had begun.
            Map.entry(1568, FailureCause.CAUSED_BY_BATCHING));

    /** With these codes, Percona XtraDB Cluster and MariaDB's Galera cluster refuse GET_LOCK. */
    private static final Set<Integer> NO_NAMED_LOCKS_ERROR_CODES = Set.of(1105, 1235);

    /**
     * These codes mean that a disk, a table, the memory or the cache of the binary log is full; that a file cannot be written; that a table is
     * damaged; that the server is stopping, not ready or read-only; that an account has used up its quota; or that
     * someone has killed the statement or the connection.
     */
    static final Set<Integer> JOB_LEVEL_ERROR_CODES = Set.of(
            1021, 1114, 1206, 1037, 1038, 1041, 3, 1026, 1030, 1034, 1194, 1195, 1053, 1047, 1036, 1290, 1792, 1836,
            1226, 1317, 1927, 1197);

    @Override
    public boolean isJobWideError(Failure failure) {
        return JOB_LEVEL_ERROR_CODES.contains(failure.vendorCode()) || TransactionSupport.super.isJobWideError(failure);
    }

    /** The codes mean that a table, the server or the transaction is read-only. */
    @Override
    public boolean isReadOnlyError(Failure failure) {
        return Set.of(1036, 1290, 1792, 1836).contains(failure.vendorCode());
    }

    /** MySQL has no deadlock counter that every user may read, so the result there is -1. */
    @Override
    public long deadlockCount(TrackedConnection link) throws SQLException {
        return link.query("SHOW GLOBAL STATUS LIKE 'Innodb_deadlocks'", row -> row.getLong(2)).stream()
                .findFirst()
                .orElse(-1L);
    }

    @Override
    public boolean hasActiveTransaction(TrackedConnection link) throws SQLException {
        Object context = ReflectiveCalls.call(ReflectiveCalls.unwrapDriverConnection(link.connection()), "getContext");
        return context != null
                && ReflectiveCalls.call(context, "getServerStatus") instanceof Integer status
                && (status & IN_TRANSACTION_FLAG) != 0;
    }

    @Override
    public boolean wasRollbackIncomplete(TrackedConnection link, RoutineHints routineHints) throws SQLException {
        return MariaStatementCounters.of(link)
                .isRollbackIncomplete(link.awaitResponse(link.connection()::getWarnings), routineHints);
    }

    @Override
    public Failure parseError(SQLException error) {
        return MariaErrors.toFailure(error);
    }

    @Override
    public FailureCause classify(Failure failure) {
        return FAULT_BY_ERROR_CODE.getOrDefault(failure.vendorCode(), FailureCause.CAUSED_BY_ROW);
    }

    /**
     * Switches from REPEATABLE READ to SERIALIZABLE. Under REPEATABLE READ, every call would work from the snapshot of
     * the batch's first call. READ COMMITTED would lose the gap locks that a call has when it runs alone. SERIALIZABLE
     * takes gap locks, and reads the latest committed data. The transaction is started at once, because a statement
     * that needs no transaction would use up the isolation level.
     */
    @Override
    public void beginSharedTransaction(TrackedConnection link) throws SQLException {
        record Isolation(boolean keepsSnapshot) {}
        if (link.cachedServerFact(
                        Isolation.class,
                        () -> new Isolation(link.callDriver(link.connection()::getTransactionIsolation)
                                == Connection.TRANSACTION_REPEATABLE_READ))
                .keepsSnapshot()) {
            String level = "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE";
            if (MariaServerInfo.isMySql(link)) {
                if (hasActiveTransaction(link)) {
                    commit(link);
                }
                link.execute(level);
                link.execute("START TRANSACTION");
            } else {
                link.execute("BEGIN NOT ATOMIC COMMIT AND NO CHAIN NO RELEASE; " + level + "; START TRANSACTION; END");
                MariaStatementCounters.of(link).recordOwnStatement("Com_commit");
            }
            MariaStatementCounters.of(link).recordOwnStatement("Com_begin");
        }
    }

    /** Returns null on MySQL, whose counters also include the rows of its internal temporary tables. */
    @Override
    public @Nullable String writeMarker(TrackedConnection link) throws SQLException {
        return MariaServerInfo.isMySql(link)
                ? null
                : Long.toString(MariaStatementCounters.of(link).rowsWritten());
    }

    @Override
    public TransactionGuard createGuard(TrackedConnection link, RoutineHints routineHints, boolean autoCommit) {
        return autoCommit ? TransactionGuard.NONE : new MariaTransactionGuard(link, routineHints);
    }

    /**
     * Commits with SQL, because the driver skips a commit unless InnoDB has begun a transaction. The server would then
     * keep warning of a write to a non-transactional table, and the next row would get the blame. A driver that replays
     * transactions recognises only the bare word COMMIT. It would resend any other form, with all the transaction's
     * work, if the response were lost.
     */
    @Override
    public void commit(TrackedConnection link) throws SQLException {
        record Replay(boolean isOn) {}
        Replay replay = link.cachedServerFact(
                Replay.class,
                () -> new Replay(
                        String.valueOf(link.connection().getMetaData().getURL()).contains("transactionReplay=true")));
        link.execute(replay.isOn() ? "COMMIT" : "COMMIT AND NO CHAIN NO RELEASE");
        MariaStatementCounters.of(link).recordOwnStatement("Com_commit");
    }

    @Override
    public void rollBack(TrackedConnection link) throws SQLException {
        link.execute("ROLLBACK AND NO CHAIN NO RELEASE");
        MariaStatementCounters.of(link).recordOwnStatement("Com_rollback");
    }

    @Override
    public String commitReceipt(TrackedConnection link) throws SQLException {
        return MariaLostCommitDetector.takeReceipt(link);
    }

    @Override
    public boolean hasCommit(TrackedConnection link, String receipt) throws SQLException {
        return MariaLostCommitDetector.holdsCommit(link, receipt);
    }

    @Override
    public TrackedConnection.@Nullable SqlRunnable acquireAdvisoryLock(TrackedConnection link, long key, Duration wait)
            throws SQLException {
        String name = "callpipe " + Long.toHexString(key);
        try {
            return "1".equals(link.queryString("SELECT GET_LOCK(?, ?)", name, wait.toSeconds()))
                    ? () -> link.queryString("SELECT RELEASE_LOCK(?)", name)
                    : null;
        } catch (SQLException e) {
            if (NO_NAMED_LOCKS_ERROR_CODES.contains(e.getErrorCode())) {
                // As on any database without such locks, the journal alone keeps two runs apart.
                return TransactionSupport.super.acquireAdvisoryLock(link, key, wait);
            }
            throw e;
        }
    }

    @Override
    public String longTextType(TrackedConnection link) {
        return "LONGTEXT";
    }

    @Override
    public String tableOptions() {
        return "ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
    }

    @Override
    public boolean deleteLocksNeighbouringRows() {
        return true;
    }
}
