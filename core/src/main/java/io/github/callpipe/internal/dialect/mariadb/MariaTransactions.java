package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.routine.Signs;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

final class MariaTransactions implements Transactions {
    /** Every error number that is not simply the row's fault. The SQLSTATE may be anything that a routine signals. */
    static final Map<Integer, Fault> FAULTS = Map.of(
            1213, Fault.OF_TIMING,
            // A row has changed since the snapshot, under innodb_snapshot_isolation.
            1020, Fault.OF_TIMING,
            1317, Fault.CANCELLED,
            // max_statement_time counts the whole batch.
            1969, Fault.OF_COMPANY,
            // A lock wait may end in a rollback of the whole transaction, under innodb_rollback_on_timeout.
            1205, Fault.OF_COMPANY,
            // SET TRANSACTION, once one has begun.
            1568, Fault.OF_COMPANY);

    @Override
    public Failure failure(SQLException error) {
        return MariaErrors.failure(error);
    }

    @Override
    public Fault fault(Failure failure) {
        return FAULTS.getOrDefault(failure.vendorCode(), Fault.OF_ROW);
    }

    @Override
    public Fence fence(Link link, Signs signs, boolean autoCommit) {
        return autoCommit ? Fence.NONE : new MariaFence(link, signs);
    }

    /**
     * The driver leaves out a commit unless InnoDB has begun a transaction. The server would then go on warning of a
     * write to a table without transactions, and the next row would get the blame.
     */
    @Override
    public void commit(Link link) throws SQLException {
        link.execute("COMMIT AND NO CHAIN NO RELEASE");
    }

    @Override
    public void rollBack(Link link) throws SQLException {
        link.execute("ROLLBACK AND NO CHAIN NO RELEASE");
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
