package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.SavepointGuard;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.postgresql.probe.PgReceipts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

final class PgTransactions implements Transactions {
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    /** Every SQLSTATE that a batch may have caused, or must end at. */
    static final Map<String, Fault> FAULTS = Map.ofEntries(
            Map.entry("40001", Fault.OF_TIMING),
            Map.entry("40P01", Fault.OF_TIMING),
            Map.entry(LOCK_NOT_AVAILABLE, Fault.OF_TIMING),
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

    @Override
    public Failure read(SQLException error) {
        return PgErrors.failure(error);
    }

    @Override
    public Fault fault(Failure failure) {
        Fault fault = FAULTS.getOrDefault(failure.sqlState(), Fault.OF_ROW);
        // statement_timeout has the SQLSTATE of a cancel, and counts the time of the whole batch.
        return fault == Fault.CANCELLED && !failure.message().contains("user request") ? Fault.OF_COMPANY : fault;
    }

    /** A statement_timeout is the row's own. */
    @Override
    public boolean isOfJob(Failure failure) {
        return Transactions.super.isOfJob(failure)
                && !(failure.sqlState().equals("57014") && fault(failure) == Fault.OF_COMPANY);
    }

    @Override
    public long deadlocks(Link link) throws SQLException {
        return Long.parseLong(
                requireNonNull(
                        link.text(
                                "SELECT pg_catalog.pg_stat_get_db_deadlocks(oid) FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()")));
    }

    /** Whether the server said, with its last answer, that no transaction is open. */
    static boolean isIdle(Object driversConnection) {
        return String.valueOf(Reflected.call(driversConnection, "getTransactionState"))
                .equals("IDLE");
    }

    /** A pool may have begun one for a test or a setting of its own, which leaves no lock. */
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
        } else {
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
        String deferred = link.text(PostgresDialect.sql("deferred.sql"));
        link.execute("SET CONSTRAINTS ALL IMMEDIATE"
                + (deferred == null ? "" : "; SET CONSTRAINTS " + deferred + " DEFERRED"));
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
            // Sent together, the two are one transaction.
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

    /** For a long list the planner would rather scan a table of up to a million rows. The LIMIT keeps it from making this a join. */
    @Override
    public String selectByIds(String table, String columns, String literals) {
        return "SELECT found.* FROM pg_catalog.unnest(ARRAY[" + literals + "]) AS wanted, LATERAL (SELECT " + columns
                + " FROM " + table + " WHERE id = wanted LIMIT 1) AS found";
    }

    @Override
    public String words() {
        return "pg_catalog.unnest(pg_catalog.string_to_array(?, ' ')) AS word";
    }

    /** With no transaction open, the driver only notes this. */
    @Override
    public void setAutoCommit(Link link, boolean on) throws SQLException {
        link.connection().setAutoCommit(on);
    }
}
