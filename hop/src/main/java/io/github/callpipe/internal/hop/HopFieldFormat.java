package io.github.callpipe.internal.hop;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A field's type, and the format in which its values are parsed from text and written to text.
 *
 * @param hopTypeName the type as Hop names it, or empty if it is unknown
 * @param locale a locale that stands for the decimal and grouping symbols, or empty if they are not given
 */
record HopFieldFormat(String hopTypeName, String pattern, String locale, String rounding) {
    /**
     * Maps Hop's types to a job's types. Hop's Number is a double, which would round a result, so it maps to BigNumber
     * and keeps every digit.
     */
    private static final Map<String, String> TYPES = Map.ofEntries(
            Map.entry("", ""),
            Map.entry("-", ""),
            Map.entry("none", ""),
            Map.entry("string", "String"),
            Map.entry("internet address", "String"),
            Map.entry("integer", "Integer"),
            Map.entry("number", "BigNumber"),
            Map.entry("bignumber", "BigNumber"),
            Map.entry("date", "Timestamp"),
            Map.entry("timestamp", "Timestamp"),
            Map.entry("boolean", "boolean"),
            Map.entry("json", "json"),
            Map.entry("uuid", "uuid"),
            Map.entry("binary", "Binary"));

    static final HopFieldFormat NONE = of("");

    HopFieldFormat {
        JobErrors.require(isKnown(hopTypeName), "the type " + hopTypeName + " is not supported");
    }

    static HopFieldFormat of(String hopType) {
        return new HopFieldFormat(hopType, "", "", "");
    }

    static boolean isKnown(String hopType) {
        return TYPES.containsKey(Words.lower(hopType));
    }

    /** Returns the type as a job names it, or an empty string if it is unknown. */
    String jobType() {
        return TYPES.getOrDefault(Words.lower(hopTypeName), "");
    }

    /** Returns the type as which Hop would send a value, for the job key {@code types}. */
    String argumentType() {
        return hopTypeName.equalsIgnoreCase("Number") ? "Number" : jobType().isEmpty() ? "*" : jobType();
    }

    /** Reads the type and format from a field's XML element. */
    static HopFieldFormat of(PipelineElement field) {
        field.ignore("length", "precision", "currency|currency_symbol");
        String decimal = field.rawText("decimal|decimal_symbol");
        String group = field.rawText("group|grouping_symbol");
        HopFieldFormat hopFieldFormat = new HopFieldFormat(
                field.text("type"),
                // The pattern is not trimmed, because Kettle's default pattern for integers begins with a space that is
                // part of the output.
                field.text("format|conversion_mask").isEmpty() ? "" : field.rawText("format|conversion_mask"),
                decimal.equals(",") || (decimal.isEmpty() && group.equals("."))
                        ? "de"
                        : decimal.isEmpty() && group.isEmpty() ? "" : "en",
                Words.lower(field.text("roundingType")).replace('_', '-'));
        boolean groups = hopFieldFormat.pattern.contains(",")
                && !group.isEmpty()
                && !group.equals(hopFieldFormat.locale.equals("de") ? "." : ",");
        if (!hopFieldFormat.isDate() && (!decimal.matches("[.,]?") || groups || hopFieldFormat.pattern.contains("¤"))) {
            throw JobErrors.refused("field " + field.text("name")
                    + " has number symbols that are not supported; only 1,234.5 and 1.234,5 are");
        }
        return hopFieldFormat;
    }

    boolean isText() {
        return jobType().equals("String");
    }

    boolean isDate() {
        return jobType().equals("Timestamp");
    }

    boolean isNumber() {
        return jobType().equals("Integer") || jobType().equals("BigNumber");
    }

    /** Returns the conversion that parses a field's values into this type. */
    Map<String, String> parseConversion(String name, String trim) {
        if (isNumber() && !pattern.matches("[#0.,;E +-]*")) {
            throw JobErrors.refused("reading field " + name + " by the format " + pattern + " is not supported");
        }
        return conversion(
                "name",
                name,
                "trim",
                trim.equals("none") ? "" : trim,
                "type",
                jobType(),
                "read",
                isDate() ? pattern : "",
                "locale",
                isNumber() ? locale : "");
    }

    /** Returns the conversion that formats values of this type as text. */
    Map<String, String> formatConversion(String name, String trim, String ifNull) {
        String format = isNumber() && pattern.isEmpty() && locale.equals("de")
                ? "0.##################"
                : isNumber() || isDate() ? pattern : "";
        boolean number = isNumber() && !format.isEmpty();
        return conversion(
                "name",
                name,
                "trim",
                trim.equals("none") ? "" : trim,
                "locale",
                number && locale.equals("de") ? locale : "",
                "format",
                format,
                "rounding",
                !number ? "" : rounding.isEmpty() ? "half-even" : rounding,
                "if-null",
                ifNull);
    }

    /**
     * Returns a copy that takes a missing pattern or locale from the other format. The other format's type wins if it
     * is known.
     */
    HopFieldFormat mergedWith(HopFieldFormat other) {
        return new HopFieldFormat(
                other.jobType().isEmpty() ? hopTypeName : other.hopTypeName,
                pattern.isEmpty() ? other.pattern : pattern,
                locale.isEmpty() ? other.locale : locale,
                rounding);
    }

    /**
     * Returns the format of a field that is changed to this type. The field keeps its pattern and symbols, unless it
     * changes from a date to a number or the reverse.
     */
    HopFieldFormat afterTypeChangeFrom(HopFieldFormat before) {
        boolean clashes = (isDate() && before.isNumber()) || (isNumber() && before.isDate());
        return clashes ? this : mergedWith(new HopFieldFormat(hopTypeName, before.pattern, before.locale, ""));
    }

    private static Map<String, String> conversion(String... keysAndValues) {
        Map<String, String> conversion = new LinkedHashMap<>();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            if (!keysAndValues[i + 1].isEmpty()) {
                conversion.put(keysAndValues[i], keysAndValues[i + 1]);
            }
        }
        return conversion;
    }
}
