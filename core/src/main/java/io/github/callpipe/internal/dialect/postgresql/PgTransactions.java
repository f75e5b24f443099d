package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.SavepointGuard;
import io.github.callpipe.internal.dialect.postgresql.probe.PgReceipts;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

final class PgTransactions implements Transactions {
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    /** Lists every SQLSTATE that batching may have caused, or at which a batch must stop. */
    static final Map<String, Fault> FAULTS = Map.ofEntries(
            Map.entry("40001", Fault.OF_TIMING),
            Map.entry("40P01", Fault.OF_TIMING),
            Map.entry(LOCK_NOT_AVAILABLE, Fault.OF_TIMING),
            Map.entry(Failure.INVALID_ENDING, Fault.NEEDS_AUTO_COMMIT),
            Map.entry("57014", Fault.CANCELLED),
            // These mean that there are too many locks, or that a statement cannot run in a subtransaction.
            Map.entry("53200", Fault.OF_COMPANY),
            Map.entry("25001", Fault.OF_COMPANY));

    @Override
    public Failure read(SQLException error) {
        return PgErrors.failure(error);
    }

    @Override
    public Fault fault(Failure failure) {
        Fault fault = FAULTS.getOrDefault(failure.sqlState(), Fault.OF_ROW);
        // statement_timeout has the same SQLSTATE as a cancellation, and applies to the whole batch.
        return fault == Fault.CANCELLED && !failure.message().contains("user request") ? Fault.OF_COMPANY : fault;
    }

    /** A statement_timeout is the row's failure, and not the job's. */
    @Override
    public boolean isOfJob(Failure failure) {
        return Transactions.super.isOfJob(failure)
                && !(failure.sqlState().equals("57014") && fault(failure) == Fault.OF_COMPANY);
    }

    @Override
    public @Nullable String obstacleToCommitsInLoop(Link link) throws SQLException {
        if (String.valueOf(Reflected.call(Reflected.driversOwn(link.connection()), "getPreferQueryMode"))
                .equals("SIMPLE")) {
            return "under preferQueryMode=simple the server's loop cannot commit";
        }
        return link.pooler() instanceof PgPooler pooler ? pooler.obstacleToCommittingLoop() : null;
    }

    @Override
    public void awaitLoops(Link link, long lockKey) throws SQLException {
        link.execute("SELECT pg_catalog.pg_advisory_xact_lock(" + lockKey + ") FROM pg_catalog.pg_sleep("
                + RowCommits.Journal.LEASE_MILLIS + " / 1000.0)");
    }

    @Override
    public String writeMark(Link link) throws SQLException {
        return String.valueOf(link.text("SELECT pg_catalog.txid_current_if_assigned()"));
    }

    @Override
    public String markOfNoWrite() {
        return "null";
    }

    /** Turns off compression, which would take longer than the calls whose results the column holds. */
    @Override
    public String tuneForShortLivedText(String table, String column) {
        return "ALTER TABLE " + table + " ALTER " + column + " SET STORAGE EXTERNAL";
    }

    /** Returns whether the server's last response said that no transaction is open. */
    static boolean isIdle(Object driversConnection) {
        return String.valueOf(Reflected.call(driversConnection, "getTransactionState"))
                .equals("IDLE");
    }

    /**
     * A pool may have begun a transaction for its own connection test or setting. Such a transaction holds no lock, and
     * does not count.
     */
    @Override
    public boolean isUnderWay(Link link) throws SQLException {
        return !isIdle(Reflected.driversOwn(link.connection()))
                && link.text("SELECT 1 FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid()"
                                + " AND (locktype IN ('transactionid', 'advisory') OR relation >= 16384)")
                        != null;
    }

    @Override
    public void commit(Link link) throws SQLException {
        if (link.pooler() instanceof PgPooler pooler) {
            pooler.end(true);
        } else if (!isIdle(Reflected.driversOwn(link.connection()))) {
            Transactions.super.commit(link);
        }
    }

    @Override
    public void rollBack(Link link) throws SQLException {
        if (link.pooler() instanceof PgPooler pooler) {
            pooler.end(false);
        } else {
            Transactions.super.rollBack(link);
        }
    }

    @Override
    public Rehearsal rehearse(Link link) throws SQLException {
        return new PgRehearsal(link);
    }

    @Override
    public boolean innerCommitNeedsAutoCommit() {
        return true;
    }

    @Override
    public TransactionGuard guard(Link link, Hints hints, boolean autoCommit) {
        return autoCommit ? new PgAutoCommitGuard(link) : new SavepointGuard(link, false);
    }

    @Override
    public void checkDeferred(Link link) throws SQLException {
        link.execute(deferredChecks(link));
    }

    /**
     * Returns statements that run the deferred checks now, and then put the constraints back in the state that a new
     * transaction has.
     */
    static String deferredChecks(Link link) throws SQLException {
        String deferred = link.text(PostgresDialect.sql("deferred.sql"));
        return "SET CONSTRAINTS ALL IMMEDIATE"
                + (deferred == null ? "" : "; SET CONSTRAINTS " + deferred + " DEFERRED");
    }

    @Override
    public @Nullable String commitReceipt(Link link) throws SQLException {
        return PgReceipts.of(link).take(link);
    }

    @Override
    public boolean holdsCommit(Link link, String receipt) throws SQLException {
        return PgReceipts.holds(link, receipt);
    }

    @Override
    public Link.@Nullable Work lock(Link link, long key, Duration wait) throws SQLException {
        try {
            // The two statements are sent together, so they form one transaction.
            link.execute(
                    "SELECT pg_catalog.set_config('lock_timeout', '" + wait.toMillis() + "', true); SELECT pg_catalog."
                            + (link.pooler() == null ? "pg_advisory_lock(" : "pg_advisory_xact_lock(") + key + ")");
            return link.pooler() instanceof PgPooler pooler
                    ? pooler.hold(key)
                    : () -> link.execute("SELECT pg_catalog.pg_advisory_unlock(" + key + ")");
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

    @Override
    public String bytewise() {
        return "COLLATE \"C\"";
    }

    /**
     * For a long IN list, the planner would rather scan a table of up to a million rows than use the index. The LIMIT
     * keeps the planner from turning this query into a join.
     */
    @Override
    public String selectByIds(String table, String columns, String literals) {
        return "SELECT found.* FROM pg_catalog.unnest(ARRAY[" + literals + "]) AS wanted, LATERAL (SELECT " + columns
                + " FROM " + table + " WHERE id = wanted LIMIT 1) AS found";
    }

    @Override
    public String words() {
        return "pg_catalog.unnest(pg_catalog.string_to_array(?, ' ')) AS word";
    }

    /** When no transaction is open, the driver only records the mode, and sends nothing. */
    @Override
    public void setAutoCommit(Link link, boolean on) throws SQLException {
        link.connection().setAutoCommit(on);
    }
}
