package io.github.callpipe.internal.dialect.postgresql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Link;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The settings that Callpipe has given a connection of its own, so that all others can be taken away in one round trip. */
final class PgSession {
    /** What DISCARD ALL does, but that it keeps the plans, the driver's statements included, which hold no state. */
    private static final String WIPE =
            "CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ALL; UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES;"
                    + " SELECT EXISTS (SELECT FROM pg_catalog.pg_prepared_statement() WHERE from_sql), pg_catalog.pg_advisory_unlock_all()::text";

    private final Map<String, String> settings = new TreeMap<>();
    private @Nullable PreparedStatement wipe;

    static PgSession of(Link link) {
        return link.state(PgSession.class, PgSession::new);
    }

    void has(String setting, String value) {
        if (!value.equals(settings.put(setting, value))) {
            wipe = null;
        }
    }

    /** @return false if a routine has prepared a statement, which is still there */
    boolean wipe(Link link) throws SQLException {
        if (wipe == null) {
            wipe = link.connection()
                    .prepareStatement(WIPE
                            + settings.entrySet().stream()
                                    .map(setting -> ", pg_catalog.set_config('" + setting.getKey() + "', "
                                            + PostgresDialect.string(setting.getValue()) + ", false)")
                                    .collect(joining()));
        }
        PgStyles.of(link).forgetScripts();
        for (boolean isSet = link.execute(wipe); !isSet; ) {
            isSet = link.moreResults(wipe);
        }
        return !link.all(wipe.getResultSet(), row -> row.getBoolean(1)).get(0);
    }
}
