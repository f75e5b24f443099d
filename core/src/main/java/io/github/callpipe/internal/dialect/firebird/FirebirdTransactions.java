package io.github.callpipe.internal.dialect.firebird;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.SavepointGuard;
import java.sql.SQLException;
import java.util.Set;

final class FirebirdTransactions implements TransactionSupport {
    /**
     * These codes mean that a file cannot be written, that memory is exhausted, that the transaction is read-only, or
     * that the database is read-only.
     */
    private static final Set<Integer> JOB_LEVEL_ERROR_CODES =
            Set.of(335_544_344, 335_544_430, 335_544_361, 335_544_765);

    @Override
    public boolean isJobWideError(Failure failure) {
        return JOB_LEVEL_ERROR_CODES.contains(failure.vendorCode()) || TransactionSupport.super.isJobWideError(failure);
    }

    @Override
    public Failure parseError(SQLException error) {
        Failure failure = Failure.of(error);
        return new Failure(
                failure.sqlState(), failure.vendorCode(), failure.message().replaceFirst(" \\[SQLState:[^]]*]$", ""));
    }

    /** On Firebird only a script can end the transaction; a routine cannot. */
    @Override
    public TransactionGuard createGuard(TrackedConnection link, RoutineHints routineHints, boolean autoCommit) {
        return autoCommit
                ? TransactionGuard.NONE
                : new SavepointGuard(link, routineHints.firstEvidence(RoutineHint.COMMITS, RoutineHint.OPAQUE) != null);
    }

    @Override
    public String longTextType(TrackedConnection link) {
        return "BLOB SUB_TYPE TEXT CHARACTER SET UTF8";
    }
}
