package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.ReflectiveCalls;
import io.github.callpipe.internal.dialect.TrackedConnection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Manages the settings that change how values are printed and parsed. A routine runs under the settings that it would
 * have in psql. Its results are printed under different settings, in which dates are ISO 8601 and floats keep every
 * digit.
 *
 * <p>The driver closes a connection whose date style is not ISO. The server reports the style to the driver only at the
 * end of a round trip, so any other style is applied at the start of a round trip and removed before its end.
 */
final class PgFormatSettings {
    /** This column label identifies the results of the statements that Callpipe wraps around the user's SQL. */
    static final String WRAPPER_COLUMN_LABEL = "callpipe_styles";

    /**
     * This custom setting holds the date style that a script has set. Being a setting, it is committed or rolled back
     * with the script's transaction.
     */
    static final String SCRIPT_DATE_STYLE_SETTING = "callpipe.datestyle";

    private static final Pattern RESETS_STYLE =
            Pattern.compile("(?is)(RESET\\s+(ALL|\"?datestyle\"?)|SET\\s.*\\bDEFAULT)\\s*");
    private static final String CURRENT_DATE_STYLE_SQL = "pg_catalog.current_setting('DateStyle')";
    private static final Pattern SETS_STYLE = Pattern.compile("(?is)SET\\s+(SESSION\\s+)?\"?datestyle\\b.*");

    /**
     * The expressions that are evaluated before and after the user's SQL in a round trip. A prepared statement is valid
     * for only one such wrapper.
     *
     * @param styles the same as {@link #enter} without the guards, for each further transaction of the round trip
     */
    record SettingsWrapper(@Nullable String enter, @Nullable String styles, String leave) {}

    private final TrackedConnection link;

    /** This is the date style that the server would have given the connection, if it differs from the driver's. */
    private @Nullable String serverDateStyle;

    private boolean scriptSetDateStyle;
    private List<String> guards = List.of();

    private boolean lacksArrayNulls;

    private PgFormatSettings(TrackedConnection link) {
        this.link = link;
    }

    static PgFormatSettings of(TrackedConnection link) {
        return link.dialectState(PgFormatSettings.class, () -> new PgFormatSettings(link));
    }

    /**
     * Resets this object for a new connection.
     *
     * @param withoutArrayNulls whether the server would read NULL in an array as the text "NULL"
     */
    void initialize(boolean withoutArrayNulls) {
        lacksArrayNulls = withoutArrayNulls;
        serverDateStyle = null;
        scriptSetDateStyle = false;
    }

    /** Sets the guard expressions, which are evaluated first, before the user's SQL in each round trip. */
    void setGuards(List<String> expressions) {
        guards = expressions;
    }

    void forgetScriptDateStyle() {
        scriptSetDateStyle = false;
    }

    /**
     * Adopts the date style that the server would have given the connection. Returns the action that restores the old
     * style.
     */
    TrackedConnection.SqlRunnable adoptServerDateStyle(@Nullable String style) throws SQLException {
        String old = reportedDateStyle();
        if (style == null || style.equalsIgnoreCase(old)) {
            return () -> {};
        }
        try (Statement statement = link.createRawStatement()) {
            link.execute(
                    statement,
                    "SET DateStyle = " + PostgresDialect.stringLiteral(style)
                            + "; SHOW DateStyle; SET DateStyle = ISO");
            link.moreResults(statement);
            serverDateStyle = link.readAllRows(statement.getResultSet(), row -> row.getString(1))
                    .get(0);
        }
        PgSession.of(link).rememberSetting("DateStyle", reportedDateStyle());
        return () -> link.execute("SET DateStyle = " + PostgresDialect.stringLiteral(old));
    }

    /**
     * Runs a script's statement if it sets or resets the session's date style, and remembers the new style. Returns
     * false, and does nothing, for any other statement.
     */
    boolean runIfSetsDateStyle(String statement) throws SQLException {
        boolean setsStyle = SETS_STYLE.matcher(statement).matches();
        boolean resets = RESETS_STYLE.matcher(statement).matches()
                && (setsStyle || !statement.regionMatches(true, 0, "SET", 0, 3));
        if (statement.indexOf(';') >= 0 || !(setsStyle || resets)) {
            return false;
        }
        // A style that names only the field order, or only the output format, changes just that part of the current
        // style.
        link.execute("SELECT " + applyDateStyleSql(false) + "; " + statement + "\n; "
                + (resets && serverDateStyle != null
                        ? "SET DateStyle = " + PostgresDialect.stringLiteral(serverDateStyle) + "; "
                        : "")
                + "SELECT " + setConfigSql(SCRIPT_DATE_STYLE_SETTING, CURRENT_DATE_STYLE_SQL, false)
                + "; SET DateStyle = ISO");
        scriptSetDateStyle = true;
        return true;
    }

    /** Returns SQL that sets the date style that the user's SQL should see, if it is not the current style. */
    private String applyDateStyleSql(boolean local) {
        String wanted = "COALESCE(NULLIF(pg_catalog.current_setting('" + SCRIPT_DATE_STYLE_SETTING + "', true), ''), "
                + PostgresDialect.stringLiteral(requireNonNullElse(serverDateStyle, "ISO")) + ")";
        return "CASE WHEN " + wanted + " NOT LIKE 'ISO%' THEN " + setConfigSql("DateStyle", wanted, local) + " END";
    }

    private String reportedDateStyle() throws SQLException {
        return requireNonNullElse(reportedSetting(link, "DateStyle"), "ISO");
    }

    /**
     * Returns the value of a setting whose every change the server reports to the driver, or null if the driver has no
     * value.
     */
    static @Nullable String reportedSetting(TrackedConnection link, String setting) throws SQLException {
        return ReflectiveCalls.call(ReflectiveCalls.unwrapDriverConnection(link.connection()), "getParameterStatuses")
                                instanceof Map<?, ?> statuses
                        && statuses.get(setting) instanceof String value
                ? value
                : null;
    }

    SettingsWrapper wrapper() throws SQLException {
        return wrapper(link.connection().getAutoCommit());
    }

    /**
     * A routine that may commit gets no date style, because its commit could make the style permanent with nothing to
     * remove it.
     */
    SettingsWrapper wrapper(boolean mayCommit) throws SQLException {
        List<String> styles = new ArrayList<>();
        if ((scriptSetDateStyle || (serverDateStyle != null && !serverDateStyle.startsWith("ISO"))) && !mayCommit) {
            styles.add(applyDateStyleSql(true));
        }
        if (lacksArrayNulls) {
            styles.add(setConfigSql("array_nulls", "'on'", true));
        }
        String leave = "CASE WHEN " + CURRENT_DATE_STYLE_SQL + " NOT LIKE 'ISO%' THEN "
                + setConfigSql("DateStyle", PostgresDialect.stringLiteral(reportedDateStyle()), false) + " END";
        String nulls = "CASE WHEN pg_catalog.current_setting('array_nulls') = 'off' THEN "
                + setConfigSql("array_nulls", "'on'", false) + " END";
        return new SettingsWrapper(
                concatOrNull(Stream.concat(guards.stream(), styles.stream()).toList()),
                concatOrNull(styles),
                lacksArrayNulls ? leave : "pg_catalog.concat(" + leave + ", " + nulls + ")");
    }

    private static @Nullable String concatOrNull(List<String> expressions) {
        return expressions.isEmpty() ? null : "pg_catalog.concat(" + String.join(", ", expressions) + ")";
    }

    /**
     * Returns whether other statements can share a round trip with a statement that may commit. In simple query mode
     * they would all be one transaction.
     */
    boolean canWrap() throws SQLException {
        return !link.connection().getAutoCommit()
                || String.valueOf(ReflectiveCalls.call(
                                ReflectiveCalls.unwrapDriverConnection(link.connection()), "getPreferQueryMode"))
                        .matches("EXTENDED(_CACHE_EVERYTHING)?");
    }

    /**
     * Executes statements under the user's settings, and reports their notices, including any that precede an error.
     * Afterwards the JDBC statement is positioned at their first result.
     */
    boolean execute(Statement statement, String sql, CallResultHandler callResultHandler) throws SQLException {
        SettingsWrapper settingsWrapper = canWrap() ? wrapper() : null;
        return execute(
                statement,
                settingsWrapper,
                () -> link.execute(statement, settingsWrapper == null ? sql : wrap(settingsWrapper, sql)),
                callResultHandler);
    }

    /**
     * Executes statements that are already wrapped in the given expressions, reports their notices, and moves to their
     * first result.
     */
    boolean execute(
            Statement statement,
            @Nullable SettingsWrapper settingsWrapper,
            TrackedConnection.SqlSupplier<Boolean> executing,
            CallResultHandler callResultHandler)
            throws SQLException {
        try (PgNotices notices = new PgNotices(link, statement)) {
            try {
                boolean isSet = executing.run();
                return (settingsWrapper == null || settingsWrapper.enter() == null)
                        ? isSet
                        : link.moreResults(statement);
            } finally {
                notices.drainTo((state, text) -> callResultHandler.notice(0, text));
            }
        }
    }

    static String wrap(SettingsWrapper settingsWrapper, String sql) {
        String label = " AS " + WRAPPER_COLUMN_LABEL;
        return (settingsWrapper.enter() == null ? "" : "SELECT " + settingsWrapper.enter() + label + "; ") + sql
                + "\n; SELECT " + settingsWrapper.leave() + label;
    }

    /** Returns whether the text of a value of this type depends on the date style or on extra_float_digits. */
    static boolean affectsTextOf(Type type) {
        Kind kind = type.kind();
        if (kind == Kind.ARRAY) {
            return affectsTextOf(type.element());
        } else if (kind == Kind.COMPOSITE) {
            return type.attributes().isEmpty()
                    || type.attributes().stream().anyMatch(part -> affectsTextOf(part.type()));
        }
        return kind.isTemporal()
                || kind == Kind.REAL
                || kind == Kind.DOUBLE
                || kind == Kind.OTHER
                || kind == Kind.ANY
                || type.sql().startsWith("pg_catalog.text");
    }

    /**
     * Returns SQL that evaluates an expression under the settings for exact output. The expression must only print a
     * value that is already computed. This relies on an array's elements being evaluated in order.
     */
    static String withExactOutputSettings(String printing) {
        String digits = "pg_catalog.current_setting('extra_float_digits')";
        return "CASE WHEN " + CURRENT_DATE_STYLE_SQL + " LIKE 'ISO%' AND " + digits + "::int > 0 THEN " + printing
                + " ELSE (ARRAY["
                + String.join(
                        ", ",
                        setConfigSql("callpipe.style", CURRENT_DATE_STYLE_SQL, true),
                        setConfigSql("callpipe.digits", digits, true),
                        setConfigSql("DateStyle", "'ISO'", true),
                        setConfigSql("extra_float_digits", "'3'", true),
                        printing,
                        setConfigSql("DateStyle", "pg_catalog.current_setting('callpipe.style')", true),
                        setConfigSql("extra_float_digits", "pg_catalog.current_setting('callpipe.digits')", true))
                + "])[5] END";
    }

    private static String setConfigSql(String name, String value, boolean local) {
        return "pg_catalog.set_config('" + name + "', " + value + ", " + local + ")";
    }
}
