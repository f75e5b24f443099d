package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The version and settings of a connection's server, and the features that they allow. */
record MariaServerInfo(String version, String sqlMode, long maxPacketBytes) {
    private static final int BYTES_RESERVED_FOR_SQL = 4096;

    static MariaServerInfo of(TrackedConnection link) throws SQLException {
        return link.cachedForJob(
                MariaServerInfo.class,
                () -> link.query(
                                "SELECT @@version, @@sql_mode, @@max_allowed_packet",
                                row -> new MariaServerInfo(row.getString(1), row.getString(2), row.getLong(3)))
                        .get(0));
    }

    /**
     * The product name that the driver reports depends on the driver's settings too, but the version string is the
     * server's own.
     */
    static boolean isMySql(TrackedConnection link) throws SQLException {
        return !link.connection().getMetaData().getDatabaseProductVersion().contains("MariaDB");
    }

    boolean isMySql() {
        return !version.contains("MariaDB");
    }

    boolean isEmptyStringNull() {
        return sqlMode.contains("EMPTY_STRING_IS_NULL");
    }

    boolean hasJsonTable() {
        return !version.matches(isMySql() ? "5\\..*" : "(5|10\\.[0-5])\\..*");
    }

    BatchSupport batching() {
        if (isMySql()) {
            return BatchSupport.impossible(
                    "MySQL has no anonymous blocks, so only a job of one call can share a round trip");
        } else if (!hasJsonTable()) {
            return BatchSupport.impossible("the loop in the server needs MariaDB 10.6 or later");
        } else if (sqlMode.contains("ORACLE") || isEmptyStringNull()) {
            return BatchSupport.impossible("the loop in the server cannot run under this sql_mode");
        }
        return BatchSupport.POSSIBLE;
    }

    /**
     * Returns whether the driver writes values into the statement's text, which costs an extra backslash for each quote
     * and backslash.
     */
    static boolean usesClientSideEscaping(TrackedConnection link) throws SQLException {
        return !String.valueOf(link.connection().getMetaData().getURL()).contains("useServerPrepStmts=true");
    }

    /** The server closes a connection that sends more than max_allowed_packet, so the size is checked first. */
    void checkFitsInPacket(List<? extends @Nullable String> texts, boolean escaped) {
        long length = 0;
        for (String text : texts) {
            length += text == null ? 0 : text.length();
        }
        if (length > maxPacketBytes / 8) {
            long bytes = texts.stream()
                    .filter(Objects::nonNull)
                    .mapToLong(text -> text.getBytes(StandardCharsets.UTF_8).length
                            + text.chars()
                                    .filter(c -> escaped && (c == '\\' || c == '\'' || c == '"'))
                                    .count())
                    .sum();
            if (bytes + BYTES_RESERVED_FOR_SQL > maxPacketBytes) {
                throw BadValueException.of("what is to be sent is larger than the server's max_allowed_packet, "
                        + Words.count(maxPacketBytes, "byte"));
            }
        }
    }
}
