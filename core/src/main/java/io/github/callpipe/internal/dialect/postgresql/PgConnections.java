package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.postgresql.client.PgEnvironment;
import io.github.callpipe.internal.dialect.postgresql.socket.PlainSockets;
import io.github.callpipe.internal.dialect.postgresql.socket.TlsSockets;
import io.github.callpipe.internal.shared.Causes;
import io.github.callpipe.internal.shared.Notes;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

final class PgConnections implements Connections {
    @Override
    public @Nullable String driverScheme(String scheme) {
        return scheme.equals("postgresql") || scheme.equals("postgres") ? "postgresql" : null;
    }

    @Override
    public String defaultHost() {
        return "";
    }

    @Override
    public Login complete(Login given, Map<String, String> environment) {
        return new PgEnvironment(environment).complete(given);
    }

    @Override
    public @Nullable String namedBy(Map<String, String> environment) {
        return new PgEnvironment(environment).namesDatabase() ? "postgresql://" : null;
    }

    @Override
    public String driverClass() {
        return "org.postgresql.Driver";
    }

    @Override
    public String artifact(String scheme) {
        return "org.postgresql:postgresql";
    }

    @Override
    public Map<String, String> defaults(Driver driver) {
        Map<String, String> options = new HashMap<>(Map.of(
                "ApplicationName",
                "callpipe",
                "tcpKeepAlive",
                "true",
                "loginTimeout",
                "20",
                "assumeMinServerVersion",
                "11"));
        if (TlsSockets.suit(driver)) {
            options.put("socketFactory", PlainSockets.class.getName());
            options.put("sslfactory", TlsSockets.class.getName());
        }
        return options;
    }

    @Override
    public boolean lacksPassword(SQLException error) {
        return "08004".equals(error.getSQLState()) || "28P01".equals(error.getSQLState());
    }

    @Override
    public @Nullable String advice(SQLException error) {
        return "3D000".equals(error.getSQLState()) ? "Check the database's name, after the last / of the URL." : null;
    }

    /**
     * The driver sends a date style when it connects, and also the JVM's time zone if the socket is not Callpipe's.
     * Both hide the server's own settings.
     */
    @Override
    public Link.Work setZone(Link link, @Nullable String zone, Notes notes) throws SQLException {
        String reported = PgStyles.reported(link, "TimeZone");
        String old = reported != null ? reported : requireNonNull(link.text("SHOW TimeZone"));
        Overridden servers = link.remember(Overridden.class, () -> Overridden.read(link));
        String wanted = zone == null ? servers.zone() : posix(zone);
        if (wanted == null) {
            notes.add(Connections.UNREADABLE_ZONE);
        }
        boolean differs = !plain(old).equals(plain(requireNonNullElse(wanted, "UTC")));
        try {
            if (differs) {
                set(link, requireNonNullElse(wanted, "UTC"));
                PgSession.of(link).has("TimeZone", requireNonNullElse(wanted, "UTC"));
            }
        } catch (SQLException e) {
            if ("22023".equals(e.getSQLState())) {
                throw Connections.unknownZone(String.valueOf(zone), "");
            }
            throw e;
        }
        Link.Work oldStyle = PgStyles.of(link).adopt(servers.dateStyle());
        return () -> {
            oldStyle.run();
            if (differs) {
                set(link, old);
            }
        };
    }

    private static String plain(String zone) {
        return zone.equals("Etc/UTC") ? "UTC" : zone;
    }

    private static void set(Link link, String zone) throws SQLException {
        link.text("SELECT pg_catalog.set_config('TimeZone', ?, false)", zone);
    }

    /** The server reads an offset as POSIX does, where west of Greenwich is positive. */
    private static String posix(String zone) {
        ZoneOffset offset = Connections.offset(zone);
        if (offset == null) {
            return zone;
        }
        return offset.equals(ZoneOffset.UTC)
                ? "UTC"
                : "<" + offset.getId().replace(":", "") + ">"
                        + ZoneOffset.ofTotalSeconds(-offset.getTotalSeconds()).getId();
    }

    /**
     * The server's own time zone and date style, which the driver overrides. Each is null if it cannot be found out.
     */
    private record Overridden(
            @Nullable String zone, @Nullable String dateStyle) {
        static Overridden read(Link link) throws SQLException {
            record Setting(@Nullable String value, boolean readsFiles, String source, String atStart) {}
            List<Setting> own = link.query(
                    PostgresDialect.sql("overridden.sql"),
                    row -> new Setting(row.getString(1), row.getBoolean(2), row.getString(3), row.getString(4)));
            Map<String, String> files = new HashMap<>();
            if (own.get(0).readsFiles()) {
                files.put("timezone", "UTC");
                link.query(
                        "SELECT pg_catalog.lower(name), setting FROM pg_catalog.pg_file_settings WHERE error IS NULL ORDER BY seqno",
                        row -> files.put(row.getString(1), row.getString(2)));
            }
            // A pooler's own connections start with the server's zone. A zone that the client set and that differs from
            // the JVM's came from the connection options.
            Setting ofZone = own.get(0);
            boolean isServers =
                    link.pooler() != null || !Set.of("client", "session").contains(ofZone.source());
            String ofJvm = TimeZone.getDefault().getID();
            boolean isChosen = !ofZone.atStart().equalsIgnoreCase(ofJvm)
                    && !ofJvm.startsWith("GMT")
                    && ofZone.source().equals("client");
            String zone = isServers || isChosen ? ofZone.atStart() : ofZone.value();
            String style = own.get(1).value();
            return new Overridden(
                    zone != null ? zone : files.get("timezone"), style != null ? style : files.get("datestyle"));
        }
    }

    @Override
    public boolean guard(Link link, List<String> guards) throws SQLException {
        PgStyles.of(link).guard(guards);
        return true;
    }

    @Override
    public boolean wipe(Link link) throws SQLException {
        return link.pooler() == null && PgSession.of(link).wipe(link);
    }

    @Override
    public boolean reset(Link link) throws SQLException {
        if (link.pooler() instanceof PgPooler pooler) {
            // DISCARD ALL would also remove the pool's own setup.
            return !pooler.leavesThings();
        }
        link.execute("DISCARD ALL");
        return true;
    }

    /**
     * A named prepared statement stays on the server connection, where a pooler's next client would run into it. A
     * pooler is detected by the made-up process id that it reports to the driver.
     */
    @Override
    public Link.Work prepare(Link link) throws SQLException {
        Connection driver = Reflected.driversOwn(link.connection());
        Object threshold = Reflected.call(driver, "getPrepareThreshold");
        Reflected.call(driver, "setPrepareThreshold", 0);
        link.goThrough(null);
        Object told = Reflected.call(driver, "getBackendPID");
        record Server(boolean pooled, boolean lacksArrayNulls) {}
        Server server = link.remember(
                Server.class,
                () -> link.query(
                                "SELECT pg_catalog.pg_backend_pid(), pg_catalog.current_setting('array_nulls')",
                                row -> new Server(
                                        told != null && !told.toString().equals(row.getString(1)),
                                        row.getString(2).equals("off")))
                        .get(0));
        PgStyles.of(link).begin(server.lacksArrayNulls());
        if (server.pooled()) {
            link.goThrough(new PgPooler(link));
            return () -> Reflected.call(driver, "setPrepareThreshold", requireNonNullElse(threshold, 0));
        }
        Reflected.call(driver, "setPrepareThreshold", requireNonNullElse(threshold, 0));
        return () -> {};
    }

    @Override
    public Link.SessionReader sessions() {
        return driversOwn -> {
            Object process = Reflected.call(driversOwn, "getBackendPID");
            return process == null ? null : new Link.ServerSession(process.toString(), driversOwn);
        };
    }

    @Override
    public Presence watch(Link link) throws SQLException {
        boolean pooled = link.pooler() != null;
        try {
            // Without this check, the server keeps working for a client that has gone. It is not set behind a pooler,
            // because the setting would stay on the pooled connection.
            if (!pooled) {
                link.execute("SET client_connection_check_interval = 500");
                PgSession.of(link).has("client_connection_check_interval", "500");
            }
        } catch (SQLException e) {
            // Servers before version 14, and servers on Windows, do not support this setting.
            if (!String.valueOf(e.getSQLState()).matches("42704|22023")) {
                throw e;
            }
        }
        // Behind a pooler, the backend may later serve another client. The application name shows whether the backend
        // is still ours.
        String name = "callpipe " + Long.toHexString(new Random().nextLong());
        List<String> self = link.query(
                        "SELECT pg_catalog.pg_backend_pid(), CASE WHEN name = 'callpipe' THEN pg_catalog.set_config('application_name', ?, false) ELSE name END"
                                + " FROM pg_catalog.current_setting('application_name') name",
                        row -> List.of(row.getString(1), row.getString(2)),
                        name)
                .get(0);
        PgSession.of(link).has("application_name", self.get(1));
        return new Backend(self.get(0), self.get(1), self.get(1).equals(name), pooled);
    }

    private record Backend(String pid, String name, boolean unique, boolean pooled) implements Presence {
        private static final int QUEUE_MILLIS = 1000;
        private static final String WHERE =
                " FROM pg_catalog.pg_stat_activity WHERE application_name = ? AND (? OR pid = ?::int)";

        @Override
        public boolean isWorking(Link other) throws SQLException {
            if (!pooled) {
                return isActive(other);
            }
            // If a pooler accepts a client but has no connection to lend, it may be waiting for our connection.
            other.connection().setNetworkTimeout(Runnable::run, QUEUE_MILLIS);
            try {
                return isActive(other);
            } catch (SQLException e) {
                if (Causes.has(e, SocketTimeoutException.class)) {
                    return true;
                }
                throw e;
            }
        }

        private boolean isActive(Link other) throws SQLException {
            return other.text(
                            "SELECT 1" + WHERE
                                    + " AND state NOT LIKE 'idle%' AND coalesce(wait_event_type, '') <> 'Client'",
                            name,
                            unique || pooled,
                            pid)
                    != null;
        }

        @Override
        public void end(Link other) throws SQLException {
            if (!pooled) {
                other.text("SELECT pg_catalog.pg_terminate_backend(pid)" + WHERE, name, false, pid);
            } else if (unique) {
                other.text(
                        "SELECT pg_catalog.pg_terminate_backend(pid)" + WHERE + " AND state <> 'idle'",
                        name,
                        true,
                        pid);
            }
        }
    }
}
