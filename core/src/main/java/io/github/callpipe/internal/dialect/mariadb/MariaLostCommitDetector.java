package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.spool.RowDigest;
import java.sql.SQLException;

/**
 * Takes a receipt for a commit, and later checks that a server still has that commit. The same server proves it by the
 * length of InnoDB's log, which a restart keeps and a restored copy lacks. Another server can prove it only by global
 * transaction ids.
 */
final class MariaLostCommitDetector {
    /**
     * A commit that has not waited for the disk lies beyond the flushed position of the log, so the current position is
     * used where commits do not wait.
     */
    private static final String MARIADB_STATE_QUERY = """
            SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir, @@global.server_id),
              MAX(IF(VARIABLE_NAME = IF(@@innodb_flush_log_at_trx_commit IN (1, 3), 'INNODB_LSN_FLUSHED', 'INNODB_LSN_CURRENT'), VARIABLE_VALUE, NULL)),
              UNIX_TIMESTAMP() - MAX(IF(VARIABLE_NAME = 'UPTIME', VARIABLE_VALUE, NULL)), IF(@@log_bin, @@gtid_binlog_pos, NULL)
            FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME IN ('INNODB_LSN_FLUSHED', 'INNODB_LSN_CURRENT', 'UPTIME')""";

    private static final String MYSQL_STATE_QUERY = """
            SELECT @@server_uuid,
              MAX(IF(VARIABLE_NAME = IF(@@innodb_flush_log_at_trx_commit = 1, 'Innodb_redo_log_flushed_to_disk_lsn', 'Innodb_redo_log_current_lsn'), VARIABLE_VALUE, NULL)),
              UNIX_TIMESTAMP() - MAX(IF(VARIABLE_NAME = 'Uptime', VARIABLE_VALUE, NULL)), IF(@@gtid_mode = 'ON', @@global.gtid_executed, NULL)
            FROM performance_schema.global_status WHERE VARIABLE_NAME IN ('Innodb_redo_log_flushed_to_disk_lsn', 'Innodb_redo_log_current_lsn', 'Uptime')""";

    /**
     * A server's identity, and how far its log has got.
     *
     * @param logPosition the position of InnoDB's log, or 0 if the server is too old to report it
     * @param globalTransactionIds the global transaction ids, or empty if there are none
     */
    private record ServerLogState(String server, long logPosition, long startTime, String globalTransactionIds) {}

    private MariaLostCommitDetector() {}

    private static ServerLogState readState(TrackedConnection link) throws SQLException {
        return link.query(
                        (MariaServerInfo.isMySql(link) ? MYSQL_STATE_QUERY : MARIADB_STATE_QUERY)
                                + MariaValues.NO_ROW_LIMIT,
                        row -> new ServerLogState(
                                RowDigest.sha256Hex(row.getString(1)),
                                row.getLong(2),
                                row.getLong(3),
                                requireNonNullElse(row.getString(4), "")))
                .get(0);
    }

    static String takeReceipt(TrackedConnection link) throws SQLException {
        ServerLogState serverLogState = readState(link);
        return serverLogState.server() + " " + serverLogState.logPosition() + " " + serverLogState.startTime() + " "
                + serverLogState.globalTransactionIds();
    }

    static boolean holdsCommit(TrackedConnection link, String receipt) throws SQLException {
        String[] parts = receipt.split(" ", 4);
        ServerLogState then =
                new ServerLogState(parts[0], Long.parseLong(parts[1]), Long.parseLong(parts[2]), parts[3]);
        ServerLogState now = readState(link);
        if (now.server().equals(then.server())) {
            return then.logPosition() > 0
                    ? now.logPosition() >= then.logPosition()
                    : now.startTime() == then.startTime();
        }
        String hasThem =
                MariaServerInfo.isMySql(link) ? "GTID_SUBSET(?, @@global.gtid_executed)" : "MASTER_GTID_WAIT(?, 0) = 0";
        return !then.globalTransactionIds().isEmpty()
                && "1"
                        .equals(link.queryString(
                                "SELECT " + hasThem + MariaValues.NO_ROW_LIMIT, then.globalTransactionIds()));
    }
}
