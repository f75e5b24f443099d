package io.github.callpipe.internal.value.convert;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.Temporals;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.Json;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Converts a value to a given type, or rejects it. Nothing is rounded, truncated or guessed. */
public final class ValueConverter {
    /** Databases without a boolean type use integers of up to this many bits instead. */
    private static final int MAX_BOOLEAN_INTEGER_BITS = 8;

    private final Type target;
    private final LiteralRules literalRules;
    private final boolean fromJson;

    /**
     * A number in a file's text column comes from a spreadsheet cell. Its floating-point noise is removed, unless the
     * target type is a double.
     */
    private final boolean removesSpreadsheetNoise;

    private final @Nullable LenientNumberParser numberParser;
    private final @Nullable LenientDateParser dateParser;
    private long lastRow;

    /** Creates a converter for machine-formatted values. */
    public ValueConverter(Type source, Type target, LiteralRules literalRules) {
        this(source, target, literalRules, null);
    }

    /**
     * Creates a converter for values that belong to no column. With a spelling, it also accepts the formats that people
     * write.
     */
    public ValueConverter(
            Type source, Type target, LiteralRules literalRules, @Nullable InputValueFormat inputValueFormat) {
        this(new Field("", source), target, literalRules, inputValueFormat);
    }

    /** Creates a converter for the values of one column, which are converted in row order. */
    public ValueConverter(
            Field source, Type target, LiteralRules literalRules, @Nullable InputValueFormat inputValueFormat) {
        this.numberParser = inputValueFormat == null || !target.kind().isNumber()
                ? null
                : new LenientNumberParser(inputValueFormat, source.origin());
        this.removesSpreadsheetNoise =
                source.origin() != null && source.type().kind() == Kind.TEXT && target.kind() != Kind.DOUBLE;
        this.dateParser = inputValueFormat == null || !target.kind().isTemporal()
                ? null
                : new LenientDateParser(inputValueFormat);
        this.target = target;
        this.literalRules = literalRules;
        this.fromJson = source.type().kind() == Kind.ANY;
    }

    /**
     * Returns whether every value of the source type is sure to fit the target type, apart from any database's own
     * rules.
     */
    public static boolean alwaysFits(Type source, Type target) {
        boolean unlimited = target.size() == Type.OPEN && target.scale() == Type.OPEN;
        if (source.equals(target) || (target.kind() == Kind.TEXT && unlimited)) {
            return true;
        } else if (source.kind() == Kind.INTEGER && target.kind() == Kind.INTEGER) {
            return source instanceof Type.Whole from
                    && target instanceof Type.Whole to
                    && from.size() != Type.OPEN
                    && (to.size() == Type.OPEN
                            || (from.unsigned() == to.unsigned()
                                    ? from.size() <= to.size()
                                    : from.unsigned() && from.size() < to.size()));
        } else if (source.kind() == Kind.INTEGER) {
            return target.kind() == Kind.DECIMAL && unlimited;
        }
        return source.kind() == target.kind()
                && source.kind() != Kind.ARRAY
                && source.kind() != Kind.COMPOSITE
                && (unlimited || (source.size() == target.size() && source.scale() == target.scale()));
    }

    /**
     * Returns whether every value of the source type fits the target type, and has the same text after the conversion.
     */
    public static boolean isWideningOnly(Type source, Type target) {
        return alwaysFits(source, target) && (source.kind() == target.kind() || source.kind() == Kind.INTEGER);
    }

    public Type target() {
        return target;
    }

    /** Converts the column's next value. */
    public @Nullable Object convert(@Nullable Object value) {
        return convert(value, ++lastRow);
    }

    /** Converts the value of this row. The result is the same however many later rows have been converted already. */
    public @Nullable Object convert(@Nullable Object value, long row) {
        if (numberParser != null) {
            numberParser.setCurrentRow(row);
        }
        return convert(withoutSpreadsheetNoise(value), target, fromJson);
    }

    /**
     * Rounds a spreadsheet's number to the digits that the spreadsheet shows, and returns any other value unchanged.
     */
    public @Nullable Object withoutSpreadsheetNoise(@Nullable Object value) {
        return removesSpreadsheetNoise ? SpreadsheetNumbers.roundToShownDigits(value) : value;
    }

    /**
     * @param json whether the value came from JSON, in which case a string for a JSON type is a JSON string and is
     *     not parsed
     */
    private @Nullable Object convert(@Nullable Object value, Type type, boolean json) {
        if (value == null) {
            return null;
        }
        Kind kind = type.kind();
        if (value instanceof Json own && kind != Kind.JSON && kind != Kind.TEXT) {
            return convert(JsonText.parse(own.text()), type, true);
        }
        Object given = value;
        boolean keepsText = kind == Kind.TEXT || kind == Kind.OTHER || kind == Kind.ANY || (kind == Kind.JSON && json);
        if (value instanceof String text && !keepsText) {
            // Programs that quote every cell write a missing number or date as "".
            if (text.isBlank()) {
                return kind == Kind.BINARY && text.isEmpty() ? new byte[0] : null;
            }
            given = text.replace('\u00a0', ' ').strip();
        }
        Object converted = switch (kind) {
            case BOOLEAN -> toBoolean(given);
            case INTEGER, DECIMAL, REAL, DOUBLE -> toNumber(given, type);
            case TEXT, OTHER, CURSOR -> toText(given, type);
            case BINARY -> toBinary(given, type);
            case DATE, TIME, TIME_WITH_ZONE, TIMESTAMP, TIMESTAMP_WITH_ZONE, DATE_OR_TIMESTAMP ->
                toTemporal(given, type);
            case JSON -> toJson(given, json);
            case ARRAY, COMPOSITE -> toArrayOrComposite(given, type, json);
            case ANY -> given;
        };
        literalRules.checkValue(converted, type);
        return converted;
    }

    private static Boolean toBoolean(Object value) {
        Boolean truth = ValueText.parseBoolean(ValueText.of(value));
        if (truth == null) {
            throw BadValueException.unreadable(value, "is neither true nor false");
        }
        return truth;
    }

    private Number toNumber(Object value, Type type) {
        Number number = value instanceof Number own
                ? own
                : numberParser != null ? numberParser.parse(ValueText.of(value)) : Numbers.parse(ValueText.of(value));
        if (number == null
                && type.kind() == Kind.INTEGER
                && type.size() != Type.OPEN
                && type.size() <= MAX_BOOLEAN_INTEGER_BITS) {
            Boolean truth = ValueText.parseBoolean(ValueText.of(value));
            number = truth == null ? null : Long.valueOf(truth ? 1 : 0);
        }
        if (number == null) {
            throw BadValueException.unreadable(value, "is not a number");
        }
        if (numberParser != null
                && number instanceof BigDecimal exact
                && value instanceof String text
                && (type.kind() == Kind.INTEGER || type.scale() == 0)) {
            SpreadsheetNumbers.rejectIfTruncated(text, exact);
        }
        return Numbers.fitToType(number, type);
    }

    private static String toText(Object value, Type type) {
        String text = requireWellFormed(ValueText.of(value));
        if (type.size() != Type.OPEN
                && text.length() > type.size()
                && text.codePointCount(0, text.length()) > type.size()) {
            throw BadValueException.tooLong(text, "is longer than " + Words.count(type.size(), "character"));
        }
        return text;
    }

    /** An unpaired surrogate is rejected, because drivers would send it as a question mark. */
    private static String requireWellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (Character.isSurrogate(c) && !(++i < text.length() && Character.isSurrogatePair(c, text.charAt(i)))) {
                throw BadValueException.of("the text holds half of a surrogate pair, which is no character");
            }
        }
        return text;
    }

    private static byte[] toBinary(Object value, Type type) {
        byte[] bytes = value instanceof byte[] own ? own : parseHex(ValueText.of(value));
        if (type.size() != Type.OPEN && bytes.length > type.size()) {
            throw BadValueException.tooLong(bytes, "is longer than " + Words.count(type.size(), "byte"));
        }
        return bytes;
    }

    private static byte[] parseHex(String text) {
        if (!text.startsWith("\\x")
                || text.length() % 2 != 0
                || !text.chars().skip(2).allMatch(HexFormat::isHexDigit)) {
            throw BadValueException.unreadable(text, "is not binary: write \\x and two hex digits for each byte");
        }
        return HexFormat.of().parseHex(text, 2, text.length());
    }

    private Object toTemporal(Object value, Type type) {
        if (!(value instanceof String text)) {
            return Temporals.fitToType(value, type);
        }
        Object parsed = dateParser != null ? dateParser.parse(text) : Temporals.parse(text);
        if (parsed != null) {
            return Temporals.fitToType(parsed, type);
        }
        if (literalRules.parseLiteral(text, type) instanceof String verbatim) {
            return verbatim;
        }
        BadValueException refusal = BadValueException.badTime(
                text, type.kind().isTime() ? "is not a time such as 23:59:00" : "is not a date such as 2024-12-31");
        throw dateParser == null || type.kind().isTime()
                ? refusal
                : refusal.withRemedies(Setting.DATE_FORMAT.set("read other forms"));
    }

    private static Json toJson(Object value, boolean json) {
        if (value instanceof Json own) {
            return own;
        }
        return value instanceof String text && !json
                ? JsonText.validate(requireWellFormed(text))
                : new Json(requireWellFormed(JsonText.of(value)));
    }

    private Object toArrayOrComposite(Object value, Type type, boolean json) {
        boolean array = type.kind() == Kind.ARRAY;
        Object parts = value;
        boolean partsAreJson = json;
        if (value instanceof String text) {
            Object literal = literalRules.parseLiteral(requireWellFormed(text), type);
            if (literal instanceof String verbatim) {
                return verbatim;
            }
            partsAreJson = literal == null;
            parts = literal == null && text.startsWith(array ? "[" : "{") ? JsonText.parse(text) : literal;
        }
        if (array && parts instanceof List<?> items) {
            return convertElements(items, type.element(), partsAreJson);
        }
        if (!array && parts instanceof Map<?, ?> members) {
            return convertAttributes(members, type, partsAreJson);
        }
        throw BadValueException.unreadable(
                value,
                array ? "is not an array such as [1,2]" : "is not an object with " + Field.names(type.attributes()));
    }

    private List<@Nullable Object> convertElements(List<?> items, Type element, boolean json) {
        boolean listIsAnItem = element.kind() == Kind.ARRAY || (element.kind() == Kind.JSON && json);
        List<@Nullable Object> converted = new ArrayList<>(items.size());
        for (Object item : items) {
            converted.add(
                    item instanceof List<?> inner && !listIsAnItem
                            ? convertElements(inner, element, json)
                            : convert(item, element, json));
        }
        return converted;
    }

    private Map<String, @Nullable Object> convertAttributes(Map<?, ?> members, Type type, boolean json) {
        Map<String, @Nullable Object> converted = new LinkedHashMap<>();
        type.attributes().forEach(attribute -> converted.put(attribute.name(), null));
        Set<String> given = new HashSet<>();
        members.forEach((key, member) -> {
            Field attribute = findAttribute(String.valueOf(key), type);
            if (!given.add(attribute.name())) {
                throw BadValueException.of("attribute " + attribute.name() + " is given twice");
            }
            try {
                converted.put(attribute.name(), convert(member, attribute.type(), json));
            } catch (BadValueException e) {
                throw e.at("attribute " + attribute.name());
            }
        });
        return converted;
    }

    private static Field findAttribute(String key, Type type) {
        List<Field> alike = new ArrayList<>(1);
        for (Field attribute : type.attributes()) {
            if (attribute.name().equals(key)) {
                return attribute;
            }
            if (attribute.name().equalsIgnoreCase(key)) {
                alike.add(attribute);
            }
        }
        if (alike.isEmpty()) {
            NameMatch.bestMatches(key, Field.names(type.attributes()))
                    .forEach(i -> alike.add(type.attributes().get(i)));
        }
        if (alike.size() != 1) {
            throw BadValueException.unreadable(
                    key, "is no attribute of " + type.name() + ", which has " + Field.names(type.attributes()));
        }
        return alike.get(0);
    }
}
