package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.postgresql.text.PgTextCodec;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Supplies the SQL that asks the server what state calls have left in their transaction. A dry run cannot commit, so it
 * must clean that state up itself. Each expression returns a text that changes when something is left.
 */
final class PgLeftoverStateSql {
    static final String OPEN_CURSORS_SQL =
            "(SELECT pg_catalog.string_agg(name, ',') FROM pg_catalog.pg_cursor() WHERE NOT is_holdable AND name <> '')";

    /** Selects the ids of the connection's temporary relations. */
    static final String TEMP_TABLE_IDS_SQL =
            "SELECT objid FROM pg_catalog.pg_depend WHERE refclassid = 2615 AND refobjid = pg_catalog.pg_my_temp_schema() AND classid = 1259";

    /**
     * Lists the temporary tables, and shows which of them have ever had rows. A table that each commit empties starts a
     * transaction without any.
     */
    static final String TEMP_TABLES_SQL =
            "(SELECT pg_catalog.string_agg(pg_catalog.concat(objid, pg_catalog.pg_relation_size(objid) > 0), ',' ORDER BY objid) FROM ("
                    + TEMP_TABLE_IDS_SQL + ") ids)";

    /** These are the settings that a routine can set and the current role can read. */
    final List<String> settableSettings;

    /** These are the settings that some SQL in the database names, including custom settings. */
    final List<String> mentionedSettings;

    final PgSessionEffectScanner survey;

    private PgLeftoverStateSql(List<String> settableSettings, PgSessionEffectScanner survey) {
        this.settableSettings = settableSettings;
        this.survey = survey;
        this.mentionedSettings = survey.mentionedSettings().stream()
                .filter(name -> name.contains(".") || settableSettings.contains(name))
                .toList();
    }

    static PgLeftoverStateSql of(TrackedConnection link) throws SQLException {
        return link.cachedServerFact(
                PgLeftoverStateSql.class,
                () -> link.cachedForJob(
                        PgLeftoverStateSql.class,
                        () -> new PgLeftoverStateSql(
                                link.query(
                                        "SELECT pg_catalog.lower(name) FROM pg_catalog.pg_settings WHERE context IN ('user', 'superuser')"
                                                + " UNION ALL VALUES ('session_authorization'), ('role')",
                                        row -> row.getString(1)),
                                PgSessionEffectScanner.of(link))));
    }

    /** Returns the names as an SQL array literal. */
    static String textArrayLiteral(Collection<String> names) {
        return PostgresDialect.stringLiteral(PgTextCodec.encode(List.copyOf(names), PgTypes.textArray("")))
                + "::text[]";
    }

    /** Returns the expressions for the settings, the cursors and the temporary tables. */
    String allStateSql() {
        return "(SELECT pg_catalog.string_agg(COALESCE(pg_catalog.current_setting(setting, true), ''), ',') FROM pg_catalog.unnest("
                + textArrayLiteral(Stream.concat(settableSettings.stream(), mentionedSettings.stream())
                        .toList()) + ") setting), " + OPEN_CURSORS_SQL + ", "
                + TEMP_TABLES_SQL;
    }
}
