package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.Results;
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
final class PgStyles {
    /** This column label identifies the results of the statements that Callpipe wraps around the user's SQL. */
    static final String COLUMN = "callpipe_styles";

    /**
     * This custom setting holds the date style that a script has set. Being a setting, it is committed or rolled back
     * with the script's transaction.
     */
    static final String SCRIPTED = "callpipe.datestyle";

    private static final Pattern RESETS_STYLE =
            Pattern.compile("(?is)(RESET\\s+(ALL|\"?datestyle\"?)|SET\\s.*\\bDEFAULT)\\s*");
    private static final String STYLE = "pg_catalog.current_setting('DateStyle')";
    private static final Pattern SETS_STYLE = Pattern.compile("(?is)SET\\s+(SESSION\\s+)?\"?datestyle\\b.*");

    /**
     * The expressions that are evaluated before and after the user's SQL in a round trip. A prepared statement is valid
     * for only one such wrapper.
     *
     * @param styles the same as {@link #enter} without the guards, for each further transaction of the round trip
     */
    record Bracket(@Nullable String enter, @Nullable String styles, String leave) {}

    private final Link link;

    /** This is the date style that the server would have given the connection, if it differs from the driver's. */
    private @Nullable String dateStyle;

    private boolean scripted;
    private List<String> guards = List.of();

    private boolean lacksArrayNulls;

    private PgStyles(Link link) {
        this.link = link;
    }

    static PgStyles of(Link link) {
        return link.state(PgStyles.class, () -> new PgStyles(link));
    }

    /**
     * Resets this object for a new connection.
     *
     * @param withoutArrayNulls whether the server would read NULL in an array as the text "NULL"
     */
    void begin(boolean withoutArrayNulls) {
        lacksArrayNulls = withoutArrayNulls;
        dateStyle = null;
        scripted = false;
    }

    /** Sets the guard expressions, which are evaluated first, before the user's SQL in each round trip. */
    void guard(List<String> expressions) {
        guards = expressions;
    }

    void forgetScripts() {
        scripted = false;
    }

    /**
     * Adopts the date style that the server would have given the connection. Returns the action that restores the old
     * style.
     */
    Link.Work adopt(@Nullable String style) throws SQLException {
        String old = reported();
        if (style == null || style.equalsIgnoreCase(old)) {
            return () -> {};
        }
        try (Statement statement = link.plainStatement()) {
            link.execute(
                    statement,
                    "SET DateStyle = " + PostgresDialect.string(style) + "; SHOW DateStyle; SET DateStyle = ISO");
            link.moreResults(statement);
            dateStyle =
                    link.all(statement.getResultSet(), row -> row.getString(1)).get(0);
        }
        PgSession.of(link).has("DateStyle", reported());
        return () -> link.execute("SET DateStyle = " + PostgresDialect.string(old));
    }

    /**
     * Runs a script's statement if it sets or resets the session's date style, and remembers the new style. Returns
     * false, and does nothing, for any other statement.
     */
    boolean follow(String statement) throws SQLException {
        boolean setsStyle = SETS_STYLE.matcher(statement).matches();
        boolean resets = RESETS_STYLE.matcher(statement).matches()
                && (setsStyle || !statement.regionMatches(true, 0, "SET", 0, 3));
        if (statement.indexOf(';') >= 0 || !(setsStyle || resets)) {
            return false;
        }
        // A style that names only the field order, or only the output format, changes just that part of the current
        // style.
        link.execute("SELECT " + putOn(false) + "; " + statement + "\n; "
                + (resets && dateStyle != null ? "SET DateStyle = " + PostgresDialect.string(dateStyle) + "; " : "")
                + "SELECT " + set(SCRIPTED, STYLE, false) + "; SET DateStyle = ISO");
        scripted = true;
        return true;
    }

    /** Returns SQL that sets the date style that the user's SQL should see, if it is not the current style. */
    private String putOn(boolean local) {
        String wanted = "COALESCE(NULLIF(pg_catalog.current_setting('" + SCRIPTED + "', true), ''), "
                + PostgresDialect.string(requireNonNullElse(dateStyle, "ISO")) + ")";
        return "CASE WHEN " + wanted + " NOT LIKE 'ISO%' THEN " + set("DateStyle", wanted, local) + " END";
    }

    private String reported() throws SQLException {
        return requireNonNullElse(reported(link, "DateStyle"), "ISO");
    }

    /**
     * Returns the value of a setting whose every change the server reports to the driver, or null if the driver has no
     * value.
     */
    static @Nullable String reported(Link link, String setting) throws SQLException {
        return Reflected.call(Reflected.driversOwn(link.connection()), "getParameterStatuses")
                                instanceof Map<?, ?> statuses
                        && statuses.get(setting) instanceof String value
                ? value
                : null;
    }

    Bracket bracket() throws SQLException {
        return bracket(link.connection().getAutoCommit());
    }

    /**
     * A routine that may commit gets no date style, because its commit could make the style permanent with nothing to
     * remove it.
     */
    Bracket bracket(boolean mayCommit) throws SQLException {
        List<String> styles = new ArrayList<>();
        if ((scripted || (dateStyle != null && !dateStyle.startsWith("ISO"))) && !mayCommit) {
            styles.add(putOn(true));
        }
        if (lacksArrayNulls) {
            styles.add(set("array_nulls", "'on'", true));
        }
        String leave = "CASE WHEN " + STYLE + " NOT LIKE 'ISO%' THEN "
                + set("DateStyle", PostgresDialect.string(reported()), false) + " END";
        String nulls = "CASE WHEN pg_catalog.current_setting('array_nulls') = 'off' THEN "
                + set("array_nulls", "'on'", false) + " END";
        return new Bracket(
                all(Stream.concat(guards.stream(), styles.stream()).toList()),
                all(styles),
                lacksArrayNulls ? leave : "pg_catalog.concat(" + leave + ", " + nulls + ")");
    }

    private static @Nullable String all(List<String> expressions) {
        return expressions.isEmpty() ? null : "pg_catalog.concat(" + String.join(", ", expressions) + ")";
    }

    /**
     * Returns whether other statements can share a round trip with a statement that may commit. In simple query mode
     * they would all be one transaction.
     */
    boolean canBracket() throws SQLException {
        return !link.connection().getAutoCommit()
                || String.valueOf(Reflected.call(Reflected.driversOwn(link.connection()), "getPreferQueryMode"))
                        .matches("EXTENDED(_CACHE_EVERYTHING)?");
    }

    /**
     * Executes statements under the user's settings, and reports their notices, including any that precede an error.
     * Afterwards the JDBC statement is positioned at their first result.
     */
    boolean execute(Statement statement, String sql, Results results) throws SQLException {
        Bracket bracket = canBracket() ? bracket() : null;
        return execute(
                statement,
                bracket,
                () -> link.execute(statement, bracket == null ? sql : around(bracket, sql)),
                results);
    }

    /**
     * Executes statements that are already wrapped in the given expressions, reports their notices, and moves to their
     * first result.
     */
    boolean execute(Statement statement, @Nullable Bracket bracket, Link.Exchange<Boolean> executing, Results results)
            throws SQLException {
        try (PgNotices notices = new PgNotices(link, statement)) {
            try {
                boolean isSet = executing.run();
                return (bracket == null || bracket.enter() == null) ? isSet : link.moreResults(statement);
            } finally {
                notices.drainTo((state, text) -> results.notice(0, text));
            }
        }
    }

    static String around(Bracket bracket, String sql) {
        String label = " AS " + COLUMN;
        return (bracket.enter() == null ? "" : "SELECT " + bracket.enter() + label + "; ") + sql + "\n; SELECT "
                + bracket.leave() + label;
    }

    /** Returns whether the text of a value of this type depends on the date style or on extra_float_digits. */
    static boolean affect(Type type) {
        Kind kind = type.kind();
        if (kind == Kind.ARRAY) {
            return affect(type.element());
        } else if (kind == Kind.COMPOSITE) {
            return type.attributes().isEmpty() || type.attributes().stream().anyMatch(part -> affect(part.type()));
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
    static String exactly(String printing) {
        String digits = "pg_catalog.current_setting('extra_float_digits')";
        return "CASE WHEN " + STYLE + " LIKE 'ISO%' AND " + digits + "::int > 0 THEN " + printing + " ELSE (ARRAY["
                + String.join(
                        ", ",
                        set("callpipe.style", STYLE, true),
                        set("callpipe.digits", digits, true),
                        set("DateStyle", "'ISO'", true),
                        set("extra_float_digits", "'3'", true),
                        printing,
                        set("DateStyle", "pg_catalog.current_setting('callpipe.style')", true),
                        set("extra_float_digits", "pg_catalog.current_setting('callpipe.digits')", true))
                + "])[5] END";
    }

    private static String set(String name, String value, boolean local) {
        return "pg_catalog.set_config('" + name + "', " + value + ", " + local + ")";
    }
}
