package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.JdbcConnections;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

final class OracleConnections extends JdbcConnections {
    private static final Pattern URL_WITH_USER_ONLY = Pattern.compile("(?s)(jdbc:oracle:\\w+:)([^/@]+)/?(@[^@]*)");

    OracleConnections() {
        super("oracle", "com.oracle.database.jdbc:ojdbc11");
    }

    /** The URL's database part is used as the service name. */
    @Override
    public String driverUrl(DatabaseLocation place) {
        String options = place.options().entrySet().stream()
                .map(option -> option.getKey() + "=" + option.getValue())
                .collect(Collectors.joining("&"));
        return "jdbc:oracle:thin:@//" + place.host() + "/" + place.database()
                + (options.isEmpty() ? "" : "?" + options);
    }

    /** The driver accepts a user in the URL only together with a password. */
    @Override
    public JdbcLogin extractLogin(String url) {
        Matcher parts = URL_WITH_USER_ONLY.matcher(url);
        return parts.matches()
                ? new JdbcLogin(parts.group(1) + parts.group(3), parts.group(2), null)
                : super.extractLogin(url);
    }

    @Override
    public boolean isPasswordError(SQLException error) {
        return error.getErrorCode() == 1005 || error.getErrorCode() == 1017;
    }

    /**
     * The driver gives a session the JVM's time zone. The server's zone is taken from its clock, because DBTIMEZONE
     * only says how values are stored.
     */
    @Override
    public TrackedConnection.SqlRunnable setTimeZone(
            TrackedConnection link, @Nullable String zone, NoteListener noteListener) throws SQLException {
        String old = link.queryString("SELECT SESSIONTIMEZONE FROM DUAL");
        ZoneOffset offset = zone == null ? null : ConnectionSupport.parseZoneOffset(zone);
        alterSessionTimeZone(
                link,
                zone == null
                        ? link.queryString("SELECT TO_CHAR(SYSTIMESTAMP, 'TZR') FROM DUAL")
                        : offset == null ? zone : offset.getId().replace("Z", "+00:00"));
        return () -> alterSessionTimeZone(link, old);
    }

    private static void alterSessionTimeZone(TrackedConnection link, @Nullable String zone) throws SQLException {
        link.execute("ALTER SESSION SET TIME_ZONE = " + IdentifierQuoting.quoteName(String.valueOf(zone), "'"));
    }
}
