package io.github.callpipe.internal.hop;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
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
record FilterConditionTranslator(ImportedJobBuilder draft) {
    private static final Map<String, String> OPPOSITES = Map.of("=", "<>", "<", ">=", "<=", ">", ">", "<=", ">=", "<");

    /** A field used as one operand of a comparison. */
    private record FieldOperand(String name, String sql, HopFieldFormat mask) {
        TwoValuedCondition isNull() {
            String value = emptyAsNull();
            return new TwoValuedCondition(value + " IS NULL", value + " IS NOT NULL", Set.of(name));
        }

        String emptyAsNull() {
            return mask.isText() ? "NULLIF(" + sql + ", '')" : sql;
        }

        TwoValuedCondition compared(String value, String operator, String opposite, String to) {
            return new TwoValuedCondition(
                    value + " " + operator + " " + to,
                    value + " IS NULL OR " + value + " " + opposite + " " + to,
                    Set.of(name));
        }
    }

    /** Translates a condition. Its parts are combined from left to right, with no operator precedence. */
    TwoValuedCondition translate(PipelineElement condition) {
        List<PipelineElement> parts = condition.findAll("conditions/condition");
        TwoValuedCondition twoValuedCondition = parts.isEmpty()
                ? draft.readOrFallBack(() -> translateComparison(condition), TwoValuedCondition.ALWAYS)
                : translate(parts.get(0));
        for (PipelineElement part : parts.stream().skip(1).toList()) {
            TwoValuedCondition other = translate(part);
            twoValuedCondition = switch (part.text("operator").replace('_', ' ')) {
                case "OR" -> twoValuedCondition.or(other);
                case "AND" -> twoValuedCondition.and(other);
                case "OR NOT" -> twoValuedCondition.or(other.not());
                case "AND NOT" -> twoValuedCondition.and(other.not());
                case "XOR" ->
                    twoValuedCondition
                            .and(other.not())
                            .or(twoValuedCondition.not().and(other));
                default ->
                    draft.reportUnsupported(
                            "the operator " + Words.quoted(part.text("operator")) + " is not supported",
                            twoValuedCondition);
            };
            JobErrors.require(twoValuedCondition.sqlIfTrue().length() < 100_000, "its condition is too long");
        }
        condition.ignore("operator", "leftvalue", "function", "rightvalue", "value");
        return condition.isOn("negated") ? twoValuedCondition.not() : twoValuedCondition;
    }

    private TwoValuedCondition translateComparison(PipelineElement condition) {
        String function = condition.text("function");
        if (function.equals("TRUE")) {
            return TwoValuedCondition.ALWAYS;
        }
        JobErrors.require(!condition.text("leftvalue").isEmpty(), "its condition names no field");
        FieldOperand left = fieldOperand(condition.text("leftvalue"), condition);
        if (function.equals("IS NULL") || function.equals("IS NOT NULL")) {
            return function.equals("IS NULL") ? left.isNull() : left.isNull().not();
        }
        String operator = function.equals("<>") ? "=" : function;
        if (OPPOSITES.containsKey(operator)
                && !operator.equals("=")
                && left.mask().isText()) {
            draft.note("The database's collation decides the order of texts in " + left.name() + ".");
        }
        TwoValuedCondition twoValuedCondition = condition.text("rightvalue").isEmpty()
                ? compareWithValue(left, operator, condition)
                : compareWithField(left, operator, fieldOperand(condition.text("rightvalue"), condition));
        return function.equals("<>") ? twoValuedCondition.not() : twoValuedCondition;
    }

    private FieldOperand fieldOperand(String written, PipelineElement condition) {
        String name = draft.resolveFieldName(written);
        HopFieldFormat hopFieldFormat =
                draft.mask(name).jobType().isEmpty() ? guessFieldType(name, condition) : draft.mask(name);
        String sql = ":"
                + draft.variables.escapeAsTemplate(
                        name.matches("[A-Za-z_]\\w*") ? name : IdentifierQuoting.quoteName(name, "\""));
        return new FieldOperand(name, hopFieldFormat.isText() ? caseSensitive(sql) : sql, hopFieldFormat);
    }

    /**
     * Guesses the type of a query's field from the constant that it is compared with. Hop compares by the field's type,
     * and the constant is the only hint at that type.
     */
    private HopFieldFormat guessFieldType(String name, PipelineElement condition) {
        String function = condition.text("function");
        HopFieldFormat hopFieldFormat = HopFieldFormat.of(
                function.startsWith("IS ") || condition.isOn("value/isnull") ? "" : condition.text("value/type"));
        String advice = "a SelectValues before the filter can give it its type";
        JobErrors.require(
                !hopFieldFormat.isText() || !function.matches("[<>]=?"),
                "field " + name + " could be ordered as a text or as a number; " + advice);
        draft.note("Only the database knows the type of " + name + ", so "
                + (hopFieldFormat.jobType().isEmpty()
                        ? "its filter does not take empty text for null"
                        : "its filter takes it for " + hopFieldFormat.hopTypeName())
                + ". If that is wrong, " + advice + ".");
        return hopFieldFormat;
    }

    private String onSqlServer(String sql) {
        return switch (draft.databaseType()) {
            case "MSSQL", "MSSQLNATIVE" -> sql;
            case "GENERIC" -> "<#if database_product_name?contains('SQL Server')>" + sql + "</#if>";
            default -> "";
        };
    }

    /** Forces a case-sensitive comparison on MySQL, MariaDB and SQL Server, which would otherwise ignore case. */
    private String caseSensitive(String field) {
        String binary = switch (draft.databaseType()) {
            case "MYSQL", "MARIADB" -> "BINARY ";
            case "GENERIC" -> "<#if database_product_name?matches('MariaDB|MySQL')>BINARY </#if>";
            default -> "";
        };
        return binary + field + onSqlServer(" COLLATE Latin1_General_BIN2");
    }

    private static TwoValuedCondition compareWithField(FieldOperand left, String operator, FieldOperand right) {
        JobErrors.require(
                OPPOSITES.containsKey(operator), "the function " + operator + " is not supported between two fields");
        String one = left.emptyAsNull();
        String other = right.emptyAsNull();
        String ofNulls = switch (operator) {
            case "=" -> " OR (" + one + " IS NULL AND " + other + " IS NULL)";
            case ">" -> " OR (" + one + " IS NOT NULL AND " + other + " IS NULL)";
            case ">=" -> " OR " + other + " IS NULL";
            default -> "";
        };
        return TwoValuedCondition.of(
                one + " " + operator + " " + other + ofNulls, new HashSet<>(List.of(left.name(), right.name())));
    }

    private TwoValuedCondition compareWithValue(FieldOperand left, String operator, PipelineElement condition) {
        String written = condition.isOn("value/isnull") ? "" : condition.rawText("value/text");
        String text = draft.isKettle() ? written : draft.variables.substitute(written);
        String opposite = OPPOSITES.get(operator);
        if (opposite != null && text.isEmpty()) {
            return switch (operator) {
                case "=" -> left.isNull();
                case ">" -> left.isNull().not();
                case ">=" -> TwoValuedCondition.ALWAYS;
                default -> TwoValuedCondition.ALWAYS.not();
            };
        } else if (opposite != null) {
            return left.compared(
                    operator.equals("=") ? left.sql() : left.emptyAsNull(),
                    operator,
                    opposite,
                    constant(text, left.mask(), condition.text("value/mask")));
        }
        boolean isList = operator.equals("IN LIST");
        JobErrors.require(
                isList || operator.matches("CONTAINS|STARTS WITH|ENDS WITH"),
                "the function " + operator + " is not supported");
        JobErrors.require(
                left.mask().isText() || (isList && left.mask().jobType().equals("Integer")),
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
                .map(this::escapeStringBody)
                .collect(joining(onSqlServer("!") + "[", openingQuote(pattern), "'"));
        return left.compared(left.sql(), "LIKE", "NOT LIKE", escaped + " ESCAPE '!'");
    }

    private String constant(String text, HopFieldFormat of, String pattern) {
        if (of.isText()) {
            return string(text);
        }
        Number number = of.isNumber() && !text.contains(",") ? Numbers.parse(text.strip()) : null;
        Boolean truth = of.jobType().equals("boolean") ? ValueText.parseBoolean(text.strip()) : null;
        if (number != null && Numbers.isFinite(number)) {
            return Numbers.toDecimal(number).stripTrailingZeros().toPlainString();
        } else if (truth != null) {
            return truth ? "TRUE" : "FALSE";
        }
        JobErrors.require(
                of.isDate(),
                "the value " + Words.quoted(text) + " of its condition cannot be read as the field's type");
        return "TIMESTAMP '"
                + ValueText.toSqlText(timestamp(text, pattern.isEmpty() ? "yyyy/MM/dd HH:mm:ss.SSS" : pattern)) + "'";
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
            throw JobErrors.refused("the date " + Words.quoted(text) + " of its condition does not match " + pattern);
        }
        return LocalDateTime.ofInstant(date.toInstant(), ZoneOffset.UTC);
    }

    private String string(String text) {
        return openingQuote(text) + escapeStringBody(text) + "'";
    }

    /**
     * Returns the opening quote of a string literal. Non-ASCII text gets the N prefix on SQL Server, which would
     * otherwise lose the characters that the database's code page lacks.
     */
    private String openingQuote(String text) {
        return (text.matches("\\p{ASCII}*") ? "" : onSqlServer("N")) + "'";
    }

    /**
     * Escapes the body of a string literal. Databases differ in what a backslash means, so each backslash becomes a
     * template value, which is escaped as the target database requires.
     */
    private String escapeStringBody(String text) {
        return draft.variables.escapeAsTemplate(text.replace("'", "''")).replace("\\", "${\"\\\\\"}");
    }
}
