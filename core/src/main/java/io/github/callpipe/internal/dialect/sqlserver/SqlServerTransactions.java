package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.Transactions;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Describes SQL Server's transactions and errors. Errors are classified by number, because the driver makes up the
 * SQLSTATE of nearly all of them.
 */
final class SqlServerTransactions implements Transactions {
    /**
     * These codes mean a deadlock, a lock timeout, a snapshot conflict, or an error of memory-optimized tables that
     * Microsoft says to retry.
     */
    private static final Set<Integer> RACES =
            Set.of(1205, 1222, 3960, 41_301, 41_302, 41_305, 41_325, 41_823, 41_839, 41_840);

    /**
     * These codes mean that memory, a file group or the log is full, that a file cannot be read, or that the database
     * is read-only.
     */
    private static final Set<Integer> OF_JOB = Set.of(701, 1101, 1105, 9002, 823, 824, 3906);

    /** These codes mean bad syntax, an unknown column, object or procedure, or a missing privilege. */
    private static final Set<Integer> OF_ACCESS = Set.of(102, 156, 207, 208, 2812, 229, 230);

    /**
     * These codes mean a statement, backup or system procedure that cannot run in a transaction, a linked server that
     * cannot join the transaction, snapshot isolation that was requested too late, or a memory-optimized table under
     * READ COMMITTED.
     */
    private static final Set<Integer> OUTSIDE_TRANSACTIONS = Set.of(226, 574, 3021, 15_002, 3933, 7391, 3951, 41_368);

    @Override
    public Failure read(SQLException error) {
        Failure failure = Failure.of(error);
        return failure.vendorCode() == 0 ? failure : failure.at("Msg " + failure.vendorCode());
    }

    @Override
    public boolean isOfJob(Failure failure) {
        return OF_JOB.contains(failure.vendorCode()) || Transactions.super.isOfJob(failure);
    }

    @Override
    public boolean isOfAccess(Failure failure) {
        return OF_ACCESS.contains(failure.vendorCode());
    }

    @Override
    public Fault fault(Failure failure) {
        if (OUTSIDE_TRANSACTIONS.contains(failure.vendorCode())) {
            return Fault.NEEDS_AUTO_COMMIT;
        }
        return RACES.contains(failure.vendorCode()) ? Fault.OF_TIMING : Transactions.super.fault(failure);
    }

    @Override
    public TransactionGuard guard(Link link, Hints hints, boolean autoCommit) throws SQLException {
        return autoCommit ? new LeavingNone(link) : Fence.of(link).expecting(hints);
    }

    /**
     * Ends any transaction that a row leaves open under auto-commit, because that transaction would absorb the work of
     * all later rows.
     */
    private record LeavingNone(Link link) implements TransactionGuard {
        @Override
        public void open(boolean savepoint) {}

        @Override
        public Ending close(@Nullable Failure last) throws SQLException {
            link.execute(Fence.unnest(0));
            return Ending.INTACT;
        }

        /** Each statement before the error was committed. */
        @Override
        public Ending undo(Failure cause) throws SQLException {
            link.execute(Fence.ROLL_BACK);
            return Ending.UNKNOWN;
        }
    }

    @Override
    public void setAutoCommit(Link link, boolean on) throws SQLException {
        Transactions.super.setAutoCommit(link, on);
        Fence.of(link).ended(on);
    }

    @Override
    public void commit(Link link) throws SQLException {
        Fence.of(link).commit();
    }

    /** The guard may already have rolled back in its last round trip. */
    @Override
    public void rollBack(Link link) throws SQLException {
        if (!Fence.of(link).isOutsideTransaction()) {
            Transactions.super.rollBack(link);
            Fence.of(link).ended(false);
        }
    }

    @Override
    public void rollBackScript(Link link) throws SQLException {
        link.execute(Fence.ROLL_BACK);
    }

    /** The setting lasts only for the prepared statement. */
    @Override
    public String counting() {
        return "SET NOCOUNT OFF; ";
    }

    @Override
    public boolean releasesSavepoints() {
        return false;
    }

    @Override
    public String longText(Link link) {
        return "NVARCHAR(MAX)";
    }
}
