package io.github.callpipe.internal.dialect.firebird;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.SavepointFence;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import java.sql.SQLException;
import java.util.Set;

final class FirebirdTransactions implements Transactions {
    /** A file cannot be written, the memory is used up, and the transaction or the database is read-only. */
    private static final Set<Integer> OF_JOB = Set.of(335_544_344, 335_544_430, 335_544_361, 335_544_765);

    @Override
    public boolean isOfJob(Failure failure) {
        return OF_JOB.contains(failure.vendorCode()) || Transactions.super.isOfJob(failure);
    }

    @Override
    public Failure failure(SQLException error) {
        Failure failure = Failure.of(error);
        return new Failure(
                failure.sqlState(), failure.vendorCode(), failure.message().replaceFirst(" \\[SQLState:[^]]*]$", ""));
    }

    /** Only a script can end the transaction. */
    @Override
    public Fence fence(Link link, Signs signs, boolean autoCommit) {
        return autoCommit ? Fence.NONE : new SavepointFence(link, signs.first(Sign.COMMITS, Sign.OPAQUE) != null);
    }

    @Override
    public String longText(Link link) {
        return "BLOB SUB_TYPE TEXT CHARACTER SET UTF8";
    }
}
