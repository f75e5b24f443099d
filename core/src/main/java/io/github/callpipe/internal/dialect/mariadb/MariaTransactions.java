package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.Transactions;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

final class MariaTransactions implements Transactions {
    /** This is a flag in the status that the server sends with each response. */
    private static final int IN_TRANSACTION = 1;

    /**
     * Lists every error code that batching may have caused, or at which a batch must stop. The SQLSTATE is of no use
     * here, because a routine can signal any SQLSTATE.
     */
    static final Map<Integer, Fault> FAULTS = Map.of(
            1213,
            Fault.OF_TIMING,
            // A row has changed since the snapshot, under innodb_snapshot_isolation.
            1020,
            Fault.OF_TIMING,
            1317,
            Fault.CANCELLED,
            // max_statement_time applies to the whole batch.
            1969,
            Fault.OF_COMPANY,
            // A lock wait has timed out.
            1205,
            Fault.OF_TIMING,
            // SET TRANSACTION was run after a transaction had begun.
            1568,
            Fault.OF_COMPANY);

    /**
     * These codes mean that a disk, a table or the memory is full; that a file cannot be written; that a table is
     * damaged; that the server is stopping, not ready or read-only; that an account has used up its quota; or that
     * someone has killed the statement or the connection.
     */
    static final Set<Integer> OF_JOB = Set.of(
            1021, 1114, 1206, 1037, 1038, 1041, 3, 1026, 1030, 1034, 1194, 1195, 1053, 1047, 1036, 1290, 1792, 1836,
            1226, 1317, 1927);

    @Override
    public boolean isOfJob(Failure failure) {
        return OF_JOB.contains(failure.vendorCode()) || Transactions.super.isOfJob(failure);
    }

    /** The codes mean that a table, the server or the transaction is read-only. */
    @Override
    public boolean isReadOnly(Failure failure) {
        return Set.of(1036, 1290, 1792, 1836).contains(failure.vendorCode());
    }

    /** MySQL has no deadlock counter that every user may read, so the result there is -1. */
    @Override
    public long deadlocks(Link link) throws SQLException {
        return link.query("SHOW GLOBAL STATUS LIKE 'Innodb_deadlocks'", row -> row.getLong(2)).stream()
                .findFirst()
                .orElse(-1L);
    }

    @Override
    public boolean isUnderWay(Link link) throws SQLException {
        Object context = Reflected.call(Reflected.driversOwn(link.connection()), "getContext");
        return context != null
                && Reflected.call(context, "getServerStatus") instanceof Integer status
                && (status & IN_TRANSACTION) != 0;
    }

    @Override
    public boolean keptWork(Link link, Hints hints) throws SQLException {
        return MariaStatus.of(link).keptWork(link.await(link.connection()::getWarnings), hints);
    }

    @Override
    public Failure read(SQLException error) {
        return MariaErrors.failure(error);
    }

    @Override
    public Fault fault(Failure failure) {
        return FAULTS.getOrDefault(failure.vendorCode(), Fault.OF_ROW);
    }

    /**
     * Switches from REPEATABLE READ to SERIALIZABLE. Under REPEATABLE READ, every call would work from the snapshot of
     * the batch's first call. READ COMMITTED would lose the gap locks that a call has when it runs alone. SERIALIZABLE
     * takes gap locks, and reads the latest committed data. The transaction is started at once, because a statement
     * that needs no transaction would use up the isolation level.
     */
    @Override
    public void beginForSeveralRows(Link link) throws SQLException {
        record Isolation(boolean keepsSnapshot) {}
        if (link.learn(
                        Isolation.class,
                        () -> new Isolation(link.ask(link.connection()::getTransactionIsolation)
                                == Connection.TRANSACTION_REPEATABLE_READ))
                .keepsSnapshot()) {
            String level = "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE";
            if (MariaServer.isMySql(link)) {
                if (isUnderWay(link)) {
                    commit(link);
                }
                link.execute(level);
                link.execute("START TRANSACTION");
            } else {
                link.execute("BEGIN NOT ATOMIC COMMIT AND NO CHAIN NO RELEASE; " + level + "; START TRANSACTION; END");
                MariaStatus.of(link).own("Com_commit");
            }
            MariaStatus.of(link).own("Com_begin");
        }
    }

    /** Returns null on MySQL, whose counters also include the rows of its internal temporary tables. */
    @Override
    public @Nullable String writeMark(Link link) throws SQLException {
        return MariaServer.isMySql(link)
                ? null
                : Long.toString(MariaStatus.of(link).rowsWritten());
    }

    @Override
    public TransactionGuard guard(Link link, Hints hints, boolean autoCommit) {
        return autoCommit ? TransactionGuard.NONE : new MariaGuard(link, hints);
    }

    /**
     * Commits with SQL, because the driver skips a commit unless InnoDB has begun a transaction. The server would then
     * keep warning of a write to a non-transactional table, and the next row would get the blame. A driver that replays
     * transactions recognises only the bare word COMMIT. It would resend any other form, with all the transaction's
     * work, if the response were lost.
     */
    @Override
    public void commit(Link link) throws SQLException {
        record Replay(boolean isOn) {}
        Replay replay = link.learn(
                Replay.class,
                () -> new Replay(
                        String.valueOf(link.connection().getMetaData().getURL()).contains("transactionReplay=true")));
        link.execute(replay.isOn() ? "COMMIT" : "COMMIT AND NO CHAIN NO RELEASE");
        MariaStatus.of(link).own("Com_commit");
    }

    @Override
    public void rollBack(Link link) throws SQLException {
        link.execute("ROLLBACK AND NO CHAIN NO RELEASE");
        MariaStatus.of(link).own("Com_rollback");
    }

    @Override
    public String commitReceipt(Link link) throws SQLException {
        return MariaReceipts.take(link);
    }

    @Override
    public boolean holdsCommit(Link link, String receipt) throws SQLException {
        return MariaReceipts.holds(link, receipt);
    }

    @Override
    public Link.@Nullable Work lock(Link link, long key, Duration wait) throws SQLException {
        String name = "callpipe " + Long.toHexString(key);
        return "1".equals(link.text("SELECT GET_LOCK(?, ?)", name, wait.toSeconds()))
                ? () -> link.text("SELECT RELEASE_LOCK(?)", name)
                : null;
    }

    @Override
    public String longText(Link link) {
        return "LONGTEXT";
    }

    @Override
    public String tableOptions() {
        return "ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
    }
}
