package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Supplies the SQL that asks the server what state calls have left in their transaction. A dry run cannot commit, so it
 * must clean that state up itself. Each expression returns a text that changes when something is left.
 */
final class PgLeftovers {
    static final String CURSORS =
            "(SELECT pg_catalog.string_agg(name, ',') FROM pg_catalog.pg_cursor() WHERE NOT is_holdable AND name <> '')";

    /** Selects the ids of the connection's temporary relations. */
    static final String TABLE_IDS =
            "SELECT objid FROM pg_catalog.pg_depend WHERE refclassid = 2615 AND refobjid = pg_catalog.pg_my_temp_schema() AND classid = 1259";

    /**
     * Lists the temporary tables, and shows which of them have ever had rows. A table that each commit empties starts a
     * transaction without any.
     */
    static final String TABLES =
            "(SELECT pg_catalog.string_agg(pg_catalog.concat(objid, pg_catalog.pg_relation_size(objid) > 0), ',' ORDER BY objid) FROM ("
                    + TABLE_IDS + ") ids)";

    /** These are the settings that a routine can set and the current role can read. */
    final List<String> listed;

    /** These are the settings that some SQL in the database names, including custom settings. */
    final List<String> named;

    final PgSurvey survey;

    private PgLeftovers(List<String> listed, PgSurvey survey) {
        this.listed = listed;
        this.survey = survey;
        this.named = survey.settings().stream()
                .filter(name -> name.contains(".") || listed.contains(name))
                .toList();
    }

    static PgLeftovers of(Link link) throws SQLException {
        return link.learn(
                PgLeftovers.class,
                () -> link.remember(
                        PgLeftovers.class,
                        () -> new PgLeftovers(
                                link.query(
                                        "SELECT pg_catalog.lower(name) FROM pg_catalog.pg_settings WHERE context IN ('user', 'superuser')"
                                                + " UNION ALL VALUES ('session_authorization'), ('role')",
                                        row -> row.getString(1)),
                                PgSurvey.of(link))));
    }

    /** Returns the names as an SQL array literal. */
    static String array(Collection<String> names) {
        return PostgresDialect.string(PgText.of(List.copyOf(names), PgTypes.textArray(""))) + "::text[]";
    }

    /** Returns the expressions for the settings, the cursors and the temporary tables. */
    String all() {
        return "(SELECT pg_catalog.string_agg(COALESCE(pg_catalog.current_setting(setting, true), ''), ',') FROM pg_catalog.unnest("
                + array(Stream.concat(listed.stream(), named.stream()).toList()) + ") setting), " + CURSORS + ", "
                + TABLES;
    }
}
