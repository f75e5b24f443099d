package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.mariadb.socket.MariaSockets;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.net.Socket;
import java.sql.Driver;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.Map;
import org.jspecify.annotations.Nullable;

final class MariaConnections implements Connections {
    private static final int UNKNOWN_ZONE = 1298;

    @Override
    public @Nullable String driverScheme(String scheme) {
        return scheme.equals("mariadb") || scheme.equals("mysql") ? "mariadb" : null;
    }

    @Override
    public String driverClass() {
        return "org.mariadb.jdbc.Driver";
    }

    @Override
    public String artifact(String scheme) {
        return "org.mariadb.jdbc:mariadb-java-client";
    }

    /** Only server-side prepared statements return every digit of a FLOAT column. */
    @Override
    public Map<String, String> defaults(Driver driver) {
        return Map.of(
                "useServerPrepStmts",
                "true",
                "connectTimeout",
                "20000",
                "allowLocalInfile",
                "false",
                "allowMultiQueries",
                "true",
                "socketFactory",
                MariaSockets.class.getName());
    }

    /**
     * Turns off the driver's transaction replay and sequential failover. Replaying a transaction would also repeat the
     * commits of its routines. A driver that fails over abandons its session even when a routine merely signals an
     * SQLSTATE of class 08. Without the word "sequential", the driver tries the hosts in the same order when it
     * connects, and never afterwards. But it would then not skip a host that is marked as a replica, so a URL with host
     * roles keeps the word.
     */
    @Override
    public Login login(String url) {
        String once = url.replaceAll("(?i)(?<=[?&])transactionReplay(=[^&]*)?(?=&|$)", "transactionReplay=false");
        boolean hasRoles = Words.lower(url).matches(".*\\(\\s*type\\s*=.*");
        return new Login(hasRoles ? once : once.replaceFirst("(?i)^(jdbc:mariadb:)sequential:", "$1"), null, null);
    }

    /** MariaDB's driver has a context object for each session. MySQL's driver keeps its objects when it reconnects. */
    @Override
    public Link.SessionReader sessions() {
        return driversOwn -> {
            Object context = Reflected.call(driversOwn, "getContext");
            Object id = Reflected.call(driversOwn, context != null ? "getThreadId" : "getId");
            return id == null ? null : new Link.ServerSession(id.toString(), context);
        };
    }

    @Override
    public @Nullable String advice(SQLException error) {
        String message = Words.lower(String.valueOf(error.getMessage()));
        if (message.contains("rsa public key")) {
            return "MySQL sends no password in the clear. Use TLS; or, if the network can be trusted, add allowPublicKeyRetrieval=true to the URL.";
        } else if (message.contains("session_track_system_variables")) {
            return "The driver cannot connect while the server's global sql_mode has EMPTY_STRING_IS_NULL. Routines that were created under that mode keep it without.";
        } else if (message.contains("ssl") || message.contains("tls")) {
            return "The driver demands TLS. If the server has none, and the network can be trusted, add ?sslMode=disable to the URL.";
        }
        return error.getErrorCode() == 1049 ? "Check the database's name, after the last / of the URL." : null;
    }

    @Override
    public Link.Work setZone(Link link, @Nullable String zone, Notes notes) throws SQLException {
        record Zones(String own, String global) {}
        Zones zones = link.remember(
                Zones.class,
                () -> link.query(
                                "SELECT @@time_zone, @@global.time_zone" + MariaValues.ALL_ROWS,
                                row -> new Zones(row.getString(1), row.getString(2)))
                        .get(0));
        String old = zones.own();
        ZoneOffset offset = zone == null ? null : Connections.offset(zone);
        String wanted =
                offset != null ? offset.getId().replace("Z", "+00:00") : requireNonNullElse(zone, zones.global());
        if (wanted.equals(old)) {
            return () -> {};
        }
        try {
            link.update("SET time_zone = ?", wanted);
        } catch (SQLException e) {
            if (e.getErrorCode() == UNKNOWN_ZONE) {
                throw Connections.unknownZone(
                        String.valueOf(zone), " Names work only once mariadb-tzinfo-to-sql has loaded them.");
            }
            throw e;
        }
        return () -> link.update("SET time_zone = ?", old);
    }

    @Override
    public boolean wipe(Link link) throws SQLException {
        return MariaSession.of(link).wipe(link);
    }

    @Override
    public void readOnly(Link link) throws SQLException {
        link.execute("SET SESSION TRANSACTION READ ONLY");
    }

    @Override
    public Presence watch(Link link) throws SQLException {
        MariaSession.of(link).begin(link);
        String lock = MariaSession.of(link).lock;
        Socket socket = MariaSockets.takeLast();
        return new Presence() {
            @Override
            public void cut() throws IOException {
                if (socket != null) {
                    socket.close();
                }
            }

            @Override
            public boolean isWorking(Link other) throws SQLException {
                return other.text(
                                "SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = IS_USED_LOCK(?) AND COMMAND <> 'Sleep'"
                                        + " AND COALESCE(STATE, '') NOT IN ('Writing to net', 'Reading from net', 'Sending to client')",
                                lock)
                        != null;
            }

            @Override
            public void end(Link other) throws SQLException {
                String id = other.text("SELECT IS_USED_LOCK(?)", lock);
                if (id != null) {
                    other.execute("KILL " + Long.parseLong(id));
                }
            }
        };
    }
}
