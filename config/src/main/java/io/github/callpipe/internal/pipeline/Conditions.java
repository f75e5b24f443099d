package io.github.callpipe.internal.pipeline;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
import java.text.ParsePosition;
import java.text.SimpleDateFormat;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.stream.Stream;

/**
 * Translates a filter's condition into SQL with Hop's semantics: an empty string is null, null is less than any value,
 * and comparisons are case-sensitive.
 */
record Conditions(Draft draft) {
    private static final Map<String, String> OPPOSITES = Map.of("=", "<>", "<", ">=", "<=", ">", ">", "<=", ">=", "<");

    /** A field used as one operand of a comparison. */
    private record Side(String name, String sql, Mask mask) {
        Truth isNull() {
            String value = orNull();
            return new Truth(value + " IS NULL", value + " IS NOT NULL", Set.of(name));
        }

        String orNull() {
            return mask.isText() ? "NULLIF(" + sql + ", '')" : sql;
        }

        Truth compared(String value, String operator, String opposite, String to) {
            return new Truth(
                    value + " " + operator + " " + to,
                    value + " IS NULL OR " + value + " " + opposite + " " + to,
                    Set.of(name));
        }
    }

    /** Translates a condition. Its parts are combined from left to right, with no operator precedence. */
    Truth of(Xml condition) {
        List<Xml> parts = condition.all("conditions/condition");
        Truth truth = parts.isEmpty() ? draft.attempt(() -> simple(condition), Truth.ALWAYS) : of(parts.get(0));
        for (Xml part : parts.stream().skip(1).toList()) {
            Truth other = of(part);
            truth = switch (part.text("operator").replace('_', ' ')) {
                case "OR" -> truth.or(other);
                case "AND" -> truth.and(other);
                case "OR NOT" -> truth.or(other.not());
                case "AND NOT" -> truth.and(other.not());
                case "XOR" -> truth.and(other.not()).or(truth.not().and(other));
                default ->
                    draft.unsupported(
                            "the operator " + Words.quoted(part.text("operator")) + " is not supported", truth);
            };
            Problem.require(truth.holds().length() < 100_000, "its condition is too long");
        }
        condition.ignore("operator", "leftvalue", "function", "rightvalue", "value");
        return condition.isOn("negated") ? truth.not() : truth;
    }

    private Truth simple(Xml condition) {
        String function = condition.text("function");
        if (function.equals("TRUE")) {
            return Truth.ALWAYS;
        }
        Problem.require(!condition.text("leftvalue").isEmpty(), "its condition names no field");
        Side left = side(condition.text("leftvalue"), condition);
        if (function.equals("IS NULL") || function.equals("IS NOT NULL")) {
            return function.equals("IS NULL") ? left.isNull() : left.isNull().not();
        }
        String operator = function.equals("<>") ? "=" : function;
        if (OPPOSITES.containsKey(operator)
                && !operator.equals("=")
                && left.mask().isText()) {
            draft.note("The database's collation decides the order of texts in " + left.name() + ".");
        }
        Truth truth = condition.text("rightvalue").isEmpty()
                ? withValue(left, operator, condition)
                : withField(left, operator, side(condition.text("rightvalue"), condition));
        return function.equals("<>") ? truth.not() : truth;
    }

    private Side side(String written, Xml condition) {
        String name = draft.field(written);
        Mask mask = draft.mask(name).type().isEmpty() ? guess(name, condition) : draft.mask(name);
        String sql = ":" + draft.variables.literal(name.matches("[A-Za-z_]\\w*") ? name : Quotes.name(name, "\""));
        return new Side(name, mask.isText() ? exact(sql) : sql, mask);
    }

    /**
     * Guesses the type of a query's field from the constant that it is compared with. Hop compares by the field's type,
     * and the constant is the only hint at that type.
     */
    private Mask guess(String name, Xml condition) {
        String function = condition.text("function");
        Mask mask = Mask.of(
                function.startsWith("IS ") || condition.isOn("value/isnull") ? "" : condition.text("value/type"));
        String advice = "a SelectValues before the filter can give it its type";
        Problem.require(
                !mask.isText() || !function.matches("[<>]=?"),
                "field " + name + " could be ordered as a text or as a number; " + advice);
        draft.note("Only the database knows the type of " + name + ", so "
                + (mask.type().isEmpty()
                        ? "its filter does not take empty text for null"
                        : "its filter takes it for " + mask.declared())
                + ". If that is wrong, " + advice + ".");
        return mask;
    }

    private String onSqlServer(String sql) {
        return switch (draft.databaseType()) {
            case "MSSQL", "MSSQLNATIVE" -> sql;
            case "GENERIC" -> "<#if database_product_name?contains('SQL Server')>" + sql + "</#if>";
            default -> "";
        };
    }

    /** Forces a case-sensitive comparison on MySQL, MariaDB and SQL Server, which would otherwise ignore case. */
    private String exact(String field) {
        String binary = switch (draft.databaseType()) {
            case "MYSQL", "MARIADB" -> "BINARY ";
            case "GENERIC" -> "<#if database_product_name?matches('MariaDB|MySQL')>BINARY </#if>";
            default -> "";
        };
        return binary + field + onSqlServer(" COLLATE Latin1_General_BIN2");
    }

    private static Truth withField(Side left, String operator, Side right) {
        Problem.require(
                OPPOSITES.containsKey(operator), "the function " + operator + " is not supported between two fields");
        String one = left.orNull();
        String other = right.orNull();
        String ofNulls = switch (operator) {
            case "=" -> " OR (" + one + " IS NULL AND " + other + " IS NULL)";
            case ">" -> " OR (" + one + " IS NOT NULL AND " + other + " IS NULL)";
            case ">=" -> " OR " + other + " IS NULL";
            default -> "";
        };
        return Truth.of(
                one + " " + operator + " " + other + ofNulls, new HashSet<>(List.of(left.name(), right.name())));
    }

    private Truth withValue(Side left, String operator, Xml condition) {
        String written = condition.isOn("value/isnull") ? "" : condition.raw("value/text");
        String text = draft.isKettle() ? written : draft.variables.value(written);
        String opposite = OPPOSITES.get(operator);
        if (opposite != null && text.isEmpty()) {
            return switch (operator) {
                case "=" -> left.isNull();
                case ">" -> left.isNull().not();
                case ">=" -> Truth.ALWAYS;
                default -> Truth.ALWAYS.not();
            };
        } else if (opposite != null) {
            return left.compared(
                    operator.equals("=") ? left.sql() : left.orNull(),
                    operator,
                    opposite,
                    constant(text, left.mask(), condition.text("value/mask")));
        }
        boolean isList = operator.equals("IN LIST");
        Problem.require(
                isList || operator.matches("CONTAINS|STARTS WITH|ENDS WITH"),
                "the function " + operator + " is not supported");
        Problem.require(
                left.mask().isText() || (isList && left.mask().type().equals("Integer")),
                "the function " + operator + " is not supported on field " + left.name() + ", which is no text");
        if (isList) {
            String list = Stream.of(text.split("(?<!\\\\);", -1))
                    .map(item -> constant(item.replace("\\", ""), left.mask(), ""))
                    .collect(joining(", ", "(", ")"));
            return left.compared(left.sql(), "IN", "NOT IN", list);
        }
        String pattern = (operator.startsWith("STARTS") ? "" : "%")
                + text.replaceAll("[!%_]", "!$0")
                + (operator.startsWith("ENDS") ? "" : "%");
        // Only SQL Server treats a bracket in LIKE as special, and other databases refuse an unnecessary escape.
        String escaped = Stream.of(pattern.split("\\[", -1))
                .map(this::quoted)
                .collect(joining(onSqlServer("!") + "[", opening(pattern), "'"));
        return left.compared(left.sql(), "LIKE", "NOT LIKE", escaped + " ESCAPE '!'");
    }

    private String constant(String text, Mask of, String pattern) {
        if (of.isText()) {
            return string(text);
        }
        Number number = of.isNumber() && !text.contains(",") ? Numbers.parse(text.strip()) : null;
        Boolean truth = of.type().equals("boolean") ? ValueText.truth(text.strip()) : null;
        if (number != null && Numbers.isFinite(number)) {
            return Numbers.decimal(number).stripTrailingZeros().toPlainString();
        } else if (truth != null) {
            return truth ? "TRUE" : "FALSE";
        }
        Problem.require(
                of.isDate(),
                "the value " + Words.quoted(text) + " of its condition cannot be read as the field's type");
        return "TIMESTAMP '" + ValueText.sql(timestamp(text, pattern.isEmpty() ? "yyyy/MM/dd HH:mm:ss.SSS" : pattern))
                + "'";
    }

    @SuppressWarnings("JavaUtilDate") // The pipeline's date pattern has the syntax of SimpleDateFormat.
    private static LocalDateTime timestamp(String text, String pattern) {
        ParsePosition end = new ParsePosition(0);
        Date date;
        try {
            SimpleDateFormat format = new SimpleDateFormat(pattern, Locale.ENGLISH);
            format.setTimeZone(TimeZone.getTimeZone(ZoneOffset.UTC));
            format.setLenient(false);
            date = format.parse(text, end);
        } catch (IllegalArgumentException e) {
            date = null;
        }
        if (date == null || end.getIndex() < text.length()) {
            throw Problem.refused("the date " + Words.quoted(text) + " of its condition does not match " + pattern);
        }
        return LocalDateTime.ofInstant(date.toInstant(), ZoneOffset.UTC);
    }

    private String string(String text) {
        return opening(text) + quoted(text) + "'";
    }

    /**
     * Returns the opening quote of a string literal. Non-ASCII text gets the N prefix on SQL Server, which would
     * otherwise lose the characters that the database's code page lacks.
     */
    private String opening(String text) {
        return (text.matches("\\p{ASCII}*") ? "" : onSqlServer("N")) + "'";
    }

    /**
     * Escapes the body of a string literal. Databases differ in what a backslash means, so each backslash becomes a
     * template value, which is escaped as the target database requires.
     */
    private String quoted(String text) {
        return draft.variables.literal(text.replace("'", "''")).replace("\\", "${\"\\\\\"}");
    }
}
