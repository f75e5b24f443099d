package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.EffectCounter;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ReflectiveCalls;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.SavepointGuard;
import io.github.callpipe.internal.dialect.postgresql.effects.PgEffectCounter;
import io.github.callpipe.internal.dialect.postgresql.probe.PgLostCommitDetector;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

final class PgTransactions implements TransactionSupport {
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    /** Lists every SQLSTATE that batching may have caused, or at which a batch must stop. */
    static final Map<String, FailureCause> FAULT_BY_SQLSTATE = Map.ofEntries(
            Map.entry("40001", FailureCause.CAUSED_BY_CONTENTION),
            Map.entry("40P01", FailureCause.CAUSED_BY_CONTENTION),
            Map.entry(LOCK_NOT_AVAILABLE, FailureCause.CAUSED_BY_CONTENTION),
            Map.entry(Failure.INVALID_TERMINATION_STATE, FailureCause.NEEDS_AUTO_COMMIT),
            Map.entry("57014", FailureCause.CANCELLED),
            // These mean that there are too many locks, or that a statement cannot run in a subtransaction.
            Map.entry("53200", FailureCause.CAUSED_BY_BATCHING),
            Map.entry("25001", FailureCause.CAUSED_BY_BATCHING));

    @Override
    public Failure parseError(SQLException error) {
        return PgErrors.toFailure(error);
    }

    @Override
    public FailureCause classify(Failure failure) {
        // statement_timeout applies to the whole batch.
        return failure.raiser() == Failure.Raiser.SERVER_TIMEOUT
                ? FailureCause.CAUSED_BY_BATCHING
                : FAULT_BY_SQLSTATE.getOrDefault(failure.sqlState(), FailureCause.CAUSED_BY_ROW);
    }

    /** A statement_timeout is the row's failure, and not the job's. */
    @Override
    public boolean isJobWideError(Failure failure) {
        return TransactionSupport.super.isJobWideError(failure) && failure.raiser() != Failure.Raiser.SERVER_TIMEOUT;
    }

    @Override
    public boolean hasReachedServerTimeout(TrackedConnection link, Duration elapsed) throws SQLException {
        return link.queryString(
                        "SELECT 1 WHERE pg_catalog.current_setting('statement_timeout')::interval BETWEEN '1 ms' AND ?::text::interval",
                        elapsed.toMillis() + " ms")
                != null;
    }

    @Override
    public @Nullable String obstacleToCommitsInLoop(TrackedConnection link) throws SQLException {
        if (String.valueOf(ReflectiveCalls.call(
                        ReflectiveCalls.unwrapDriverConnection(link.connection()), "getPreferQueryMode"))
                .equals("SIMPLE")) {
            return "under preferQueryMode=simple the server's loop cannot commit";
        }
        return link.pooler() instanceof PgPooler pooler ? pooler.obstacleToCommittingLoop() : null;
    }

    @Override
    public void awaitLoops(TrackedConnection link, long lockKey) throws SQLException {
        link.execute("SELECT pg_catalog.pg_advisory_xact_lock(" + lockKey + ") FROM pg_catalog.pg_sleep("
                + RowCommits.LoopJournalSql.LEASE_MILLIS + " / 1000.0)");
    }

    @Override
    public String writeMarker(TrackedConnection link) throws SQLException {
        return String.valueOf(link.queryString("SELECT pg_catalog.txid_current_if_assigned()"));
    }

    @Override
    public String markerBeforeFirstWrite() {
        return "null";
    }

    /** Turns off compression, which would take longer than the calls whose results the column holds. */
    @Override
    public String shortLivedTextTuningSql(String table, String column) {
        return "ALTER TABLE " + table + " ALTER " + column + " SET STORAGE EXTERNAL";
    }

    /** Returns whether the server's last response said that no transaction is open. */
    static boolean isIdle(Object driversConnection) {
        return String.valueOf(ReflectiveCalls.call(driversConnection, "getTransactionState"))
                .equals("IDLE");
    }

    /**
     * A pool may have begun a transaction for its own connection test or setting. Such a transaction holds no lock, and
     * does not count.
     */
    @Override
    public boolean hasActiveTransaction(TrackedConnection link) throws SQLException {
        return !isIdle(ReflectiveCalls.unwrapDriverConnection(link.connection()))
                && link.queryString("SELECT 1 FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid()"
                                + " AND (locktype IN ('transactionid', 'advisory') OR relation >= 16384)")
                        != null;
    }

    @Override
    public void commit(TrackedConnection link) throws SQLException {
        if (link.pooler() instanceof PgPooler pooler) {
            pooler.endTransaction(true);
        } else if (!isIdle(ReflectiveCalls.unwrapDriverConnection(link.connection()))) {
            TransactionSupport.super.commit(link);
        }
    }

    @Override
    public void rollBack(TrackedConnection link) throws SQLException {
        if (link.pooler() instanceof PgPooler pooler) {
            pooler.endTransaction(false);
        } else {
            TransactionSupport.super.rollBack(link);
        }
    }

    @Override
    public SimulatedCommit beginSimulatedTransaction(TrackedConnection link) throws SQLException {
        return new PgCommitSimulator(link);
    }

    @Override
    public EffectCounter createEffectCounter(TrackedConnection link) {
        return new PgEffectCounter(link, sql -> new PgHints(link).of(sql, false));
    }

    @Override
    public boolean innerCommitNeedsAutoCommit() {
        return true;
    }

    @Override
    public TransactionGuard createGuard(TrackedConnection link, RoutineHints routineHints, boolean autoCommit) {
        return autoCommit ? new PgAutoCommitGuard(link) : new SavepointGuard(link, false);
    }

    @Override
    public void checkDeferredConstraints(TrackedConnection link) throws SQLException {
        link.execute(deferredChecksSql(link));
    }

    /**
     * Returns statements that run the deferred checks now, and then put the constraints back in the state that a new
     * transaction has.
     */
    static String deferredChecksSql(TrackedConnection link) throws SQLException {
        String deferred = link.queryString(PostgresDialect.loadSql("deferred.sql"));
        return "SET CONSTRAINTS ALL IMMEDIATE"
                + (deferred == null ? "" : "; SET CONSTRAINTS " + deferred + " DEFERRED");
    }

    @Override
    public @Nullable String commitReceipt(TrackedConnection link) throws SQLException {
        return PgLostCommitDetector.of(link).takeReceipt(link);
    }

    @Override
    public boolean hasCommit(TrackedConnection link, String receipt) throws SQLException {
        return PgLostCommitDetector.holdsCommit(link, receipt);
    }

    @Override
    public TrackedConnection.@Nullable SqlRunnable acquireAdvisoryLock(TrackedConnection link, long key, Duration wait)
            throws SQLException {
        try {
            // The two statements are sent together, so they form one transaction.
            link.execute(
                    "SELECT pg_catalog.set_config('lock_timeout', '" + wait.toMillis() + "', true); SELECT pg_catalog."
                            + (link.pooler() == null ? "pg_advisory_lock(" : "pg_advisory_xact_lock(") + key + ")");
            return link.pooler() instanceof PgPooler pooler
                    ? pooler.holdLock(key)
                    : () -> link.execute("SELECT pg_catalog.pg_advisory_unlock(" + key + ")");
        } catch (SQLException e) {
            if (LOCK_NOT_AVAILABLE.equals(e.getSQLState())) {
                return null;
            }
            throw e;
        }
    }

    @Override
    public String longTextType(TrackedConnection link) {
        return "TEXT";
    }

    @Override
    public String binaryCollationClause() {
        return "COLLATE \"C\"";
    }

    /**
     * For a long IN list, the planner would rather scan a table of up to a million rows than use the index. The LIMIT
     * keeps the planner from turning this query into a join.
     */
    @Override
    public String selectByIdsSql(String table, String columns, String literals) {
        return "SELECT found.* FROM pg_catalog.unnest(ARRAY[" + literals + "]) AS wanted, LATERAL (SELECT " + columns
                + " FROM " + table + " WHERE id = wanted LIMIT 1) AS found";
    }

    @Override
    public String splitWordsTableExpression() {
        return "pg_catalog.unnest(pg_catalog.string_to_array(?, ' ')) AS word";
    }

    /** When no transaction is open, the driver only records the mode, and sends nothing. */
    @Override
    public void setAutoCommit(TrackedConnection link, boolean on) throws SQLException {
        link.connection().setAutoCommit(on);
    }
}
