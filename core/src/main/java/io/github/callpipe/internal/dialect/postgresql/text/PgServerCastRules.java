package io.github.callpipe.internal.dialect.postgresql.text;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.LoopProgram;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Converts a step's result for a later step inside the server's loop. A row is committed before Callpipe sees it, so
 * the loop must refuse every value that Callpipe would refuse.
 */
public final class PgServerCastRules {
    /** Callpipe checks the values of these types by rules that the loop does not have. */
    private static final Pattern CHECKED_BY_CALLPIPE = Pattern.compile("name|char|bit|interval|.*range");

    private PgServerCastRules() {}

    /**
     * Returns whether the SQL from {@link #checkedValueSql} fails for exactly the values that Callpipe refuses, and produces what
     * Callpipe would send for all other values.
     */
    public static boolean convertsExactly(Type from, Type to) {
        if (from.equals(to)
                || (from.sql().equals(to.sql())
                        && to.size() == Type.OPEN
                        && to.scale() == Type.OPEN
                        && to.kind() != Kind.ARRAY)) {
            return true;
        } else if (from instanceof Type.Money
                || to instanceof Type.Money
                || CHECKED_BY_CALLPIPE.matcher(to.names().base()).matches()) {
            return false;
        }
        Kind source = from.kind();
        boolean isExactNumber = source == Kind.INTEGER || source == Kind.DECIMAL;
        return switch (to.kind()) {
            case INTEGER -> isExactNumber && !to.names().base().equals("oid");
            case DECIMAL ->
                isExactNumber
                        && (to.size() == Type.OPEN || (to.scale() >= 0 && to.scale() <= to.size() && to.size() <= 255));
            case TEXT ->
                isExactNumber
                        || source == Kind.TEXT
                        || source == Kind.OTHER
                        || source == Kind.JSON
                        || source == Kind.DATE;
            case OTHER -> source == Kind.TEXT;
            case TIMESTAMP, TIMESTAMP_WITH_ZONE ->
                source == to.kind() || source == Kind.DATE || source == Kind.TIMESTAMP;
            case ARRAY -> source == Kind.ARRAY && from.element().equals(to.element());
            default -> source == to.kind() && source != Kind.COMPOSITE && source != Kind.ANY;
        };
    }

    /**
     * Returns SQL for the value's text. The SQL raises an error where the server would silently round or truncate the
     * value.
     */
    public static String checkedValueSql(LoopProgram.VariableOperand variableOperand) {
        String value = variableOperand.variable().name();
        String text = variableOperand.isDecimalReadAsInteger()
                ? "pg_catalog.regexp_replace(" + value + ", '[.]0*$', '')"
                : value;
        String misfit = variableOperand.variable().type().equals(variableOperand.type())
                ? null
                : doesNotFitCondition(value, variableOperand.variable().type(), variableOperand.type());
        return misfit == null
                ? text
                : "CASE WHEN " + misfit + " THEN ('refused: ' || " + value + ")::int::text ELSE " + text + " END";
    }

    private static @Nullable String doesNotFitCondition(String value, Type from, Type to) {
        if (to.kind() == Kind.TEXT && to.size() != Type.OPEN) {
            return "pg_catalog.length(" + value + ") > " + to.size();
        } else if (to.kind() == Kind.INTEGER && from.kind().isNumber()) {
            // The server itself refuses a number that is out of range, but would round the fraction of a literal.
            return from.kind() == Kind.INTEGER ? null : value + " !~ '^-?[0-9]+([.]0*)?$'";
        }
        boolean hasPlaces = to.kind() == Kind.DECIMAL || (to.kind().isTemporal() && to.kind() != Kind.DATE);
        return hasPlaces && to.scale() >= 0 && to.scale() <= 255
                ? value + " ~ '[.][0-9]{" + to.scale() + "}0*[1-9]'"
                : null;
    }
}
