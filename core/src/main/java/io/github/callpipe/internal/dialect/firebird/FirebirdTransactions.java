package io.github.callpipe.internal.dialect.firebird;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.SavepointFence;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import java.sql.SQLException;

final class FirebirdTransactions implements Transactions {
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
