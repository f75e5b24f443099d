package io.github.callpipe.internal.dialect.postgresql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the settings that Callpipe has made on a connection that it owns, so that all other session state can be
 * reset in one round trip.
 */
final class PgSession {
    /**
     * Does what DISCARD ALL does, except that it keeps the cached plans and the driver's prepared statements, which
     * hold no state.
     */
    private static final String RESET_SQL =
            "CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ALL; UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES;"
                    + " SELECT EXISTS (SELECT FROM pg_catalog.pg_prepared_statement() WHERE from_sql), pg_catalog.pg_advisory_unlock_all()::text";

    private final Map<String, String> settings = new TreeMap<>();
    private @Nullable PreparedStatement wipe;

    static PgSession of(TrackedConnection link) {
        return link.dialectState(PgSession.class, PgSession::new);
    }

    void rememberSetting(String setting, String value) {
        if (!value.equals(settings.put(setting, value))) {
            wipe = null;
        }
    }

    /**
     * Resets the session, and reapplies Callpipe's settings. Returns false if a routine has prepared a statement, which
     * the reset does not remove.
     */
    boolean resetAndRestore(TrackedConnection link) throws SQLException {
        if (wipe == null) {
            wipe = link.connection()
                    .prepareStatement(RESET_SQL
                            + settings.entrySet().stream()
                                    .map(setting -> ", pg_catalog.set_config('" + setting.getKey() + "', "
                                            + PostgresDialect.stringLiteral(setting.getValue()) + ", false)")
                                    .collect(joining()));
        }
        PgFormatSettings.of(link).forgetScriptDateStyle();
        for (boolean isSet = link.execute(wipe); !isSet; ) {
            isSet = link.moreResults(wipe);
        }
        return !link.readAllRows(wipe.getResultSet(), row -> row.getBoolean(1)).get(0);
    }
}
