package io.github.callpipe.internal.dialect.postgresql.probe;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes a receipt for a commit, as a position in the write-ahead log, and later checks that a server still has that
 * commit. The current end of the log proves nothing, because a server that has lost commits goes on to write others.
 * What counts is where the log ended when the server last started or was promoted.
 */
public final class PgLostCommitDetector {
    private static final String START_TIME_SQL = "EXTRACT(epoch FROM pg_catalog.pg_postmaster_start_time())";

    private static final String REPLAY_POSITION_SQL = "pg_catalog.pg_last_wal_replay_lsn()";

    /** This expression keeps its value for as long as the server runs without recovering from a crash. */
    private static final String SERVER_INCARNATION_SQL =
            "pg_catalog.concat(" + START_TIME_SQL + ", '/', " + REPLAY_POSITION_SQL + ")";

    private static final String TIMELINE_SQL =
            "('x' || pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 8))::bit(32)::int";

    /**
     * A commit that has not waited for the disk lies beyond the flushed position of the log, so the insert position is
     * used where commits do not wait.
     */
    private static final String RECEIPT_QUERY = """
            SELECT CASE WHEN NOT pg_catalog.pg_is_in_recovery() THEN pg_catalog.concat_ws(' ', %s, system_identifier, %s,
              CASE pg_catalog.current_setting('synchronous_commit') WHEN 'off' THEN pg_catalog.pg_current_wal_insert_lsn() ELSE pg_catalog.pg_current_wal_flush_lsn() END,
              EXTRACT(epoch FROM pg_catalog.clock_timestamp())) END
            FROM pg_catalog.pg_control_system()""".formatted(SERVER_INCARNATION_SQL, TIMELINE_SQL);

    /**
     * A clean start replays nothing, and follows a checkpoint at the end of the log. On the next timeline, the end of
     * the replay marks where the timelines diverge only if the server has not been restarted since its promotion.
     */
    private static final String HOLDS_COMMIT_QUERY =
            """
            SELECT 1 FROM (SELECT ?::text AS system, ?::int AS timeline, ?::pg_catalog.pg_lsn AS place, ?::numeric AS taken) receipt,
              pg_catalog.pg_control_system(), pg_catalog.pg_control_checkpoint() checkpoint, pg_catalog.pg_control_recovery() recovery
            WHERE system_identifier::text = system AND
              CASE CASE WHEN pg_catalog.pg_is_in_recovery() THEN GREATEST(timeline_id, min_recovery_end_timeline) ELSE %s END - timeline
                WHEN 0 THEN COALESCE(%s, checkpoint_lsn) >= place
                WHEN 1 THEN NOT pg_catalog.pg_is_in_recovery() AND %s < taken AND %s >= place
              END""".formatted(TIMELINE_SQL, REPLAY_POSITION_SQL, START_TIME_SQL, REPLAY_POSITION_SQL);

    /**
     * A rollback, a lack of resources, a cancel and a system error do not show that the log positions are hidden, so
     * they are no reason to take weaker receipts from then on.
     */
    private static final List<String> TRANSIENT_STATE_CLASSES = List.of("40", "53", "57", "58");

    /** This is true if the server hides its log positions from this role, or has none. */
    private boolean logPositionsUnavailable;

    public static PgLostCommitDetector of(TrackedConnection link) {
        return link.dialectState(PgLostCommitDetector.class, PgLostCommitDetector::new);
    }

    /**
     * Returns a receipt for everything committed so far. Returns null on a standby, where nothing can have been
     * written.
     */
    public @Nullable String takeReceipt(TrackedConnection link) throws SQLException {
        try {
            return link.queryString(logPositionsUnavailable ? "SELECT " + START_TIME_SQL : RECEIPT_QUERY);
        } catch (SQLException e) {
            Failure failure = Failure.of(e);
            if (logPositionsUnavailable
                    || link.isBroken(failure)
                    || TRANSIENT_STATE_CLASSES.stream().anyMatch(failure.sqlState()::startsWith)) {
                throw e;
            }
            logPositionsUnavailable = true;
            return takeReceipt(link);
        }
    }

    public static boolean holdsCommit(TrackedConnection link, String receipt) throws SQLException {
        List<String> parts = List.of(receipt.split(" ", -1));
        if (parts.size() == 1) {
            return receipt.equals(link.queryString("SELECT " + START_TIME_SQL));
        }
        return parts.get(0).equals(link.queryString("SELECT " + SERVER_INCARNATION_SQL))
                || link.queryString(HOLDS_COMMIT_QUERY, parts.get(1), parts.get(2), parts.get(3), parts.get(4)) != null;
    }
}
