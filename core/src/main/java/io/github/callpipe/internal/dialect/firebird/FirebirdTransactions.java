package io.github.callpipe.internal.dialect.firebird;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.SavepointGuard;
import java.sql.SQLException;
import java.util.Set;

final class FirebirdTransactions implements Transactions {
    /**
     * These codes mean that a file cannot be written, that memory is exhausted, that the transaction is read-only, or
     * that the database is read-only.
     */
    private static final Set<Integer> OF_JOB = Set.of(335_544_344, 335_544_430, 335_544_361, 335_544_765);

    @Override
    public boolean isOfJob(Failure failure) {
        return OF_JOB.contains(failure.vendorCode()) || Transactions.super.isOfJob(failure);
    }

    @Override
    public Failure read(SQLException error) {
        Failure failure = Failure.of(error);
        return new Failure(
                failure.sqlState(), failure.vendorCode(), failure.message().replaceFirst(" \\[SQLState:[^]]*]$", ""));
    }

    /** On Firebird only a script can end the transaction; a routine cannot. */
    @Override
    public TransactionGuard guard(Link link, Hints hints, boolean autoCommit) {
        return autoCommit
                ? TransactionGuard.NONE
                : new SavepointGuard(link, hints.first(Hint.COMMITS, Hint.OPAQUE) != null);
    }

    @Override
    public String longText(Link link) {
        return "BLOB SUB_TYPE TEXT CHARACTER SET UTF8";
    }
}
