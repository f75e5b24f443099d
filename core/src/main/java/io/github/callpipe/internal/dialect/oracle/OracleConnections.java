package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.JdbcConnections;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Quotes;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

final class OracleConnections extends JdbcConnections {
    private static final Pattern USER_ALONE = Pattern.compile("(?s)(jdbc:oracle:\\w+:)([^/@]+)/?(@[^@]*)");

    OracleConnections() {
        super("oracle", "com.oracle.database.jdbc:ojdbc11");
    }

    /** The URL's database part is used as the service name. */
    @Override
    public String driverUrl(Place place) {
        String options = place.options().entrySet().stream()
                .map(option -> option.getKey() + "=" + option.getValue())
                .collect(Collectors.joining("&"));
        return "jdbc:oracle:thin:@//" + place.host() + "/" + place.database()
                + (options.isEmpty() ? "" : "?" + options);
    }

    /** The driver accepts a user in the URL only together with a password. */
    @Override
    public Login login(String url) {
        Matcher parts = USER_ALONE.matcher(url);
        return parts.matches() ? new Login(parts.group(1) + parts.group(3), parts.group(2), null) : super.login(url);
    }

    @Override
    public boolean lacksPassword(SQLException error) {
        return error.getErrorCode() == 1005 || error.getErrorCode() == 1017;
    }

    /**
     * The driver gives a session the JVM's time zone. The server's zone is taken from its clock, because DBTIMEZONE
     * only says how values are stored.
     */
    @Override
    public Link.Work setZone(Link link, @Nullable String zone, Notes notes) throws SQLException {
        String old = link.text("SELECT SESSIONTIMEZONE FROM DUAL");
        ZoneOffset offset = zone == null ? null : Connections.offset(zone);
        set(
                link,
                zone == null
                        ? link.text("SELECT TO_CHAR(SYSTIMESTAMP, 'TZR') FROM DUAL")
                        : offset == null ? zone : offset.getId().replace("Z", "+00:00"));
        return () -> set(link, old);
    }

    private static void set(Link link, @Nullable String zone) throws SQLException {
        link.execute("ALTER SESSION SET TIME_ZONE = " + Quotes.name(String.valueOf(zone), "'"));
    }
}
