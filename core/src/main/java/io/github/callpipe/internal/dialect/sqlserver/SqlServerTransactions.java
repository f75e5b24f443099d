package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionIdGuard;
import io.github.callpipe.internal.dialect.Transactions;
import java.util.Set;

final class SqlServerTransactions implements Transactions {
    /** A procedure left another count of open transactions than it found: it may have committed one too many. */
    private static final int UNBALANCED = 266;

    private static final Set<Integer> RACES = Set.of(1205, 1222, 3960);

    /** The memory, a file group or the log is full; a file cannot be read; the database is read-only. */
    private static final Set<Integer> OF_JOB = Set.of(701, 1101, 1105, 9002, 823, 824, 3906);

    @Override
    public boolean isOfJob(Failure failure) {
        return OF_JOB.contains(failure.vendorCode()) || Transactions.super.isOfJob(failure);
    }

    @Override
    public Fault fault(Failure failure) {
        return RACES.contains(failure.vendorCode()) ? Fault.OF_TIMING : Transactions.super.fault(failure);
    }

    /** A routine's own BEGIN TRAN and COMMIT only nest. Many errors, and any ROLLBACK, undo the whole transaction. */
    @Override
    public TransactionGuard guard(Link link, Hints hints, boolean autoCommit) {
        return autoCommit
                ? TransactionGuard.NONE
                : new TransactionIdGuard(
                        link,
                        () -> String.valueOf(link.text("SELECT CURRENT_TRANSACTION_ID()")),
                        failure -> failure.vendorCode() != UNBALANCED);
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
