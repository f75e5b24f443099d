package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * The SQL that asks the server what calls have left in their transaction. A dry run cannot commit, so it must
 * clean that up itself. Each expression gives a text that changes when something is left.
 */
final class PgLeftovers {
    static final String CURSORS =
            "(SELECT pg_catalog.string_agg(name, ',') FROM pg_catalog.pg_cursor() WHERE NOT is_holdable AND name <> '')";

    /** The ids of the connection's temporary relations. */
    static final String TABLE_IDS =
            "SELECT objid FROM pg_catalog.pg_depend WHERE refclassid = 2615 AND refobjid = pg_catalog.pg_my_temp_schema() AND classid = 1259";

    /** The temporary tables, and which have ever had rows. One that each commit empties begins a transaction without any. */
    static final String TABLES =
            "(SELECT pg_catalog.string_agg(pg_catalog.concat(objid, pg_catalog.pg_relation_size(objid) > 0), ',' ORDER BY objid) FROM ("
                    + TABLE_IDS + ") ids)";

    /** Those that a routine can set and this role can read. */
    final List<String> listed;

    /** Those that some SQL in the database names, custom ones among them. */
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

    /** The names as an array in SQL. */
    static String array(Collection<String> names) {
        return PostgresDialect.string(PgText.of(List.copyOf(names), PgTypes.textArray(""))) + "::text[]";
    }

    /** The settings, the cursors and the temporary tables. */
    String all() {
        return "(SELECT pg_catalog.string_agg(COALESCE(pg_catalog.current_setting(setting, true), ''), ',') FROM pg_catalog.unnest("
                + array(Stream.concat(listed.stream(), named.stream()).toList()) + ") setting), " + CURSORS + ", "
                + TABLES;
    }
}
