package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Digest;
import java.sql.SQLException;

/**
 * Takes a receipt for a commit, and later checks that a server still has that commit. The same server proves it by the
 * length of InnoDB's log, which a restart keeps and a restored copy lacks. Another server can prove it only by global
 * transaction ids.
 */
final class MariaReceipts {
    /**
     * A commit that has not waited for the disk lies beyond the flushed position of the log, so the current position is
     * used where commits do not wait.
     */
    private static final String OF_MARIADB = """
            SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir, @@global.server_id),
              MAX(IF(VARIABLE_NAME = IF(@@innodb_flush_log_at_trx_commit IN (1, 3), 'INNODB_LSN_FLUSHED', 'INNODB_LSN_CURRENT'), VARIABLE_VALUE, NULL)),
              UNIX_TIMESTAMP() - MAX(IF(VARIABLE_NAME = 'UPTIME', VARIABLE_VALUE, NULL)), IF(@@log_bin, @@gtid_binlog_pos, NULL)
            FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME IN ('INNODB_LSN_FLUSHED', 'INNODB_LSN_CURRENT', 'UPTIME')""";

    private static final String OF_MYSQL = """
            SELECT @@server_uuid,
              MAX(IF(VARIABLE_NAME = IF(@@innodb_flush_log_at_trx_commit = 1, 'Innodb_redo_log_flushed_to_disk_lsn', 'Innodb_redo_log_current_lsn'), VARIABLE_VALUE, NULL)),
              UNIX_TIMESTAMP() - MAX(IF(VARIABLE_NAME = 'Uptime', VARIABLE_VALUE, NULL)), IF(@@gtid_mode = 'ON', @@global.gtid_executed, NULL)
            FROM performance_schema.global_status WHERE VARIABLE_NAME IN ('Innodb_redo_log_flushed_to_disk_lsn', 'Innodb_redo_log_current_lsn', 'Uptime')""";

    /**
     * A server's identity, and how far its log has got.
     *
     * @param logged the position of InnoDB's log, or 0 if the server is too old to report it
     * @param transactions the global transaction ids, or empty if there are none
     */
    private record State(String server, long logged, long started, String transactions) {}

    private MariaReceipts() {}

    private static State state(Link link) throws SQLException {
        return link.query(
                        (MariaServer.isMySql(link) ? OF_MYSQL : OF_MARIADB) + MariaValues.ALL_ROWS,
                        row -> new State(
                                Digest.of(row.getString(1)),
                                row.getLong(2),
                                row.getLong(3),
                                requireNonNullElse(row.getString(4), "")))
                .get(0);
    }

    static String take(Link link) throws SQLException {
        State state = state(link);
        return state.server() + " " + state.logged() + " " + state.started() + " " + state.transactions();
    }

    static boolean holds(Link link, String receipt) throws SQLException {
        String[] parts = receipt.split(" ", 4);
        State then = new State(parts[0], Long.parseLong(parts[1]), Long.parseLong(parts[2]), parts[3]);
        State now = state(link);
        if (now.server().equals(then.server())) {
            return then.logged() > 0 ? now.logged() >= then.logged() : now.started() == then.started();
        }
        String hasThem =
                MariaServer.isMySql(link) ? "GTID_SUBSET(?, @@global.gtid_executed)" : "MASTER_GTID_WAIT(?, 0) = 0";
        return !then.transactions().isEmpty()
                && "1".equals(link.text("SELECT " + hasThem + MariaValues.ALL_ROWS, then.transactions()));
    }
}
