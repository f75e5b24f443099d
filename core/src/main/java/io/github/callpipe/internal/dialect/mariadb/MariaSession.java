package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the session state that the driver and Callpipe have set up on a connection that Callpipe owns. The server's
 * reset command clears that state along with everything else, and the driver does not restore it.
 */
final class MariaSession {
    private static final List<String> VARIABLES = List.of(
            "sql_mode",
            "time_zone",
            "character_set_client",
            "character_set_results",
            "collation_connection",
            "session_track_system_variables");

    /** The reset command leaves the role and the current database as they are. */
    private static final String LASTING = "CONCAT_WS(' ', CURRENT_ROLE(), DATABASE())";

    /** Matches the URL options with which the driver sets up more state than this class can restore. */
    private static final Pattern SETS_MORE =
            Pattern.compile("(?i)sessionVariables|initSql|transactionIsolation|readOnly");

    /**
     * A restarted server may give the same id to another connection. This named lock shows whether a connection is
     * still ours.
     */
    final String lock = "callpipe " + UUID.randomUUID();

    private @Nullable String restoring;
    private String lasting = "";

    static MariaSession of(Link link) {
        return link.state(MariaSession.class, MariaSession::new);
    }

    /** Takes the lock, and records the connection's current state. */
    void begin(Link link) throws SQLException {
        boolean plain = !SETS_MORE
                .matcher(String.valueOf(link.connection().getMetaData().getURL()))
                .find();
        link.query(
                "SELECT GET_LOCK(?, 0), @@init_connect, " + LASTING + ", @@" + String.join(", @@", VARIABLES)
                        + MariaValues.ALL_ROWS,
                row -> {
                    StringBuilder sql = new StringBuilder("SET autocommit = 1, session_track_schema = 1");
                    for (int i = 0; i < VARIABLES.size(); i++) {
                        String value = row.getString(i + 4);
                        sql.append(", ")
                                .append(VARIABLES.get(i))
                                .append(" = ")
                                .append(value == null ? "NULL" : MariaScripts.inHex(value));
                    }
                    lasting = row.getString(3);
                    restoring =
                            plain && requireNonNullElse(row.getString(2), "").isEmpty() ? sql.toString() : null;
                    return true;
                },
                lock);
    }

    boolean wipe(Link link) throws SQLException {
        if (restoring == null || !reset(link)) {
            return false;
        }
        link.execute(restoring);
        try (Statement statement = link.plainStatement()) {
            link.execute(statement, "SELECT " + LASTING + ", GET_LOCK('" + lock + "', 0)" + MariaValues.ALL_ROWS);
            return link.all(statement.getResultSet(), row -> row.getString(1)).contains(lasting);
        }
    }

    /**
     * Sends the server's reset command through the driver's internals, because the driver's own reset method does
     * nothing on MySQL.
     */
    private static boolean reset(Link link) throws SQLException {
        Connection own = Reflected.driversOwn(link.connection());
        return link.ask(() -> {
            try {
                Method getClient = own.getClass().getMethod("getClient");
                Class<?> client = getClient.getReturnType();
                ClassLoader driver = client.getClassLoader();
                Object command = driver.loadClass("org.mariadb.jdbc.message.client.ResetPacket")
                        .getField("INSTANCE")
                        .get(null);
                client.getMethod("execute", driver.loadClass("org.mariadb.jdbc.message.ClientMessage"), boolean.class)
                        .invoke(getClient.invoke(own), command, true);
                // The prepared statements that the driver has cached no longer exist on the server.
                client.getMethod("reset").invoke(getClient.invoke(own));
                return true;
            } catch (ReflectiveOperationException e) {
                return false;
            }
        });
    }
}
