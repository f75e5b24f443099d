package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Words;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The version and settings of a connection's server, and the features that they allow. */
record MariaServer(String version, String mode, long packetBytes) {
    private static final int ROOM_FOR_SQL = 4096;

    static MariaServer of(Link link) throws SQLException {
        return link.remember(
                MariaServer.class,
                () -> link.query(
                                "SELECT @@version, @@sql_mode, @@max_allowed_packet",
                                row -> new MariaServer(row.getString(1), row.getString(2), row.getLong(3)))
                        .get(0));
    }

    /**
     * The product name that the driver reports depends on the driver's settings too, but the version string is the
     * server's own.
     */
    static boolean isMySql(Link link) throws SQLException {
        return !link.connection().getMetaData().getDatabaseProductVersion().contains("MariaDB");
    }

    boolean isMySql() {
        return !version.contains("MariaDB");
    }

    boolean nullsEmptyText() {
        return mode.contains("EMPTY_STRING_IS_NULL");
    }

    boolean hasJsonTable() {
        return !version.matches(isMySql() ? "5\\..*" : "(5|10\\.[0-5])\\..*");
    }

    Batching batching() {
        if (isMySql()) {
            return Batching.impossible(
                    "MySQL has no anonymous blocks, so only a job of one call can share a round trip");
        } else if (!hasJsonTable()) {
            return Batching.impossible("the loop in the server needs MariaDB 10.6 or later");
        } else if (mode.contains("ORACLE") || nullsEmptyText()) {
            return Batching.impossible("the loop in the server cannot run under this sql_mode");
        }
        return Batching.POSSIBLE;
    }

    /**
     * Returns whether the driver writes values into the statement's text, which costs an extra backslash for each quote
     * and backslash.
     */
    static boolean escapes(Link link) throws SQLException {
        return !String.valueOf(link.connection().getMetaData().getURL()).contains("useServerPrepStmts=true");
    }

    /** The server closes a connection that sends more than max_allowed_packet, so the size is checked first. */
    void checkFits(List<? extends @Nullable String> texts, boolean escaped) {
        long length = 0;
        for (String text : texts) {
            length += text == null ? 0 : text.length();
        }
        if (length > packetBytes / 8) {
            long bytes = texts.stream()
                    .filter(Objects::nonNull)
                    .mapToLong(text -> text.getBytes(StandardCharsets.UTF_8).length
                            + text.chars()
                                    .filter(c -> escaped && (c == '\\' || c == '\'' || c == '"'))
                                    .count())
                    .sum();
            if (bytes + ROOM_FOR_SQL > packetBytes) {
                throw BadValue.of("what is to be sent is larger than the server's max_allowed_packet, "
                        + Words.count(packetBytes, "byte"));
            }
        }
    }
}
