package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Fence;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.SavepointFence;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.routine.Signs;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

final class PgTransactions implements Transactions {
    /** Every SQLSTATE that is not simply the row's fault. */
    static final Map<String, Fault> FAULTS = Map.ofEntries(
            Map.entry("40001", Fault.OF_TIMING),
            Map.entry("40P01", Fault.OF_TIMING),
            Map.entry(Failure.INVALID_ENDING, Fault.NEEDS_AUTO_COMMIT),
            Map.entry("57014", Fault.CANCELLED),
            // A table, object or cursor of an earlier call is still there, or still has trigger events pending.
            Map.entry("42P07", Fault.OF_COMPANY),
            Map.entry("42710", Fault.OF_COMPANY),
            Map.entry("42P03", Fault.OF_COMPANY),
            Map.entry("55006", Fault.OF_COMPANY),
            Map.entry("55P04", Fault.OF_COMPANY),
            // Too many locks, too large an answer, or a statement that refuses a subtransaction.
            Map.entry("53200", Fault.OF_COMPANY),
            Map.entry("54000", Fault.OF_COMPANY),
            Map.entry("25001", Fault.OF_COMPANY));

    private static final String LOCK_NOT_AVAILABLE = "55P03";

    @Override
    public Failure failure(SQLException error) {
        return PgErrors.failure(error);
    }

    @Override
    public Fault fault(Failure failure) {
        Fault fault = FAULTS.getOrDefault(failure.sqlState(), Fault.OF_ROW);
        // statement_timeout has the SQLSTATE of a cancel, and counts the time of the whole batch.
        return fault == Fault.CANCELLED && !failure.message().contains("user request") ? Fault.OF_COMPANY : fault;
    }

    @Override
    public boolean innerCommitNeedsAutoCommit() {
        return true;
    }

    @Override
    public Fence fence(Link link, Signs signs, boolean autoCommit) {
        return autoCommit ? new AutoCommitFence(link, signs) : new SavepointFence(link, false);
    }

    @Override
    public void checkDeferred(Link link) throws SQLException {
        String deferred = link.text(PostgresDialect.sql("deferred.sql"));
        link.execute("SET CONSTRAINTS ALL IMMEDIATE"
                + (deferred == null ? "" : "; SET CONSTRAINTS " + deferred + " DEFERRED"));
    }

    @Override
    public Link.@Nullable Work lock(Link link, long key, Duration wait) throws SQLException {
        try {
            // Sent together, the two are one transaction.
            link.execute("SELECT pg_catalog.set_config('lock_timeout', '" + wait.toMillis()
                    + "', true); SELECT pg_catalog.pg_advisory_lock(" + key + ")");
            return () -> link.execute("SELECT pg_catalog.pg_advisory_unlock(" + key + ")");
        } catch (SQLException e) {
            if (LOCK_NOT_AVAILABLE.equals(e.getSQLState())) {
                return null;
            }
            throw e;
        }
    }

    @Override
    public String longText(Link link) {
        return "TEXT";
    }

    /** Counts the connection's transactions: a failed call that took more than one has ended one by itself. */
    private static final class AutoCommitFence implements Fence {
        private final Link link;
        private final boolean onlyRollsBack;
        private String before = "";

        AutoCommitFence(Link link, Signs signs) {
            this.link = link;
            this.onlyRollsBack = signs.has(Sign.ROLLS_BACK) && !signs.has(Sign.COMMITS);
        }

        @Override
        public void open(boolean savepoint) throws SQLException {
            before = transaction(2);
        }

        @Override
        public Ending close(@Nullable Failure last) {
            return Ending.INTACT;
        }

        @Override
        public Ending undo(Failure cause) throws SQLException {
            return onlyRollsBack || transaction(0).equals(before) ? Ending.INTACT : Ending.COMMITTED;
        }

        /** The virtual id of the transaction that comes so many after this query's own. */
        private String transaction(int later) throws SQLException {
            String id = requireNonNull(
                    link.text(
                            "SELECT virtualtransaction FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() LIMIT 1"));
            int slash = id.indexOf('/') + 1;
            return id.substring(0, slash) + (Long.parseLong(id.substring(slash)) + later);
        }
    }
}
