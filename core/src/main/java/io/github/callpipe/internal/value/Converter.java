package io.github.callpipe.internal.value;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Temporals;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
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
public final class Converter {
    /** Databases without a boolean type use integers of up to this many bits instead. */
    private static final int FLAG_BITS = 8;

    private final Type target;
    private final Literals literals;
    private final boolean fromJson;

    /**
     * A number in a file's text column comes from a spreadsheet cell. Its floating-point noise is removed, unless the
     * target type is a double.
     */
    private final boolean dropsNoise;

    private final @Nullable NumberSpellings numbers;
    private final @Nullable DateSpellings dates;
    private long lastRow;

    /** Creates a converter for machine-formatted values. */
    public Converter(Type source, Type target, Literals literals) {
        this(source, target, literals, null);
    }

    /**
     * Creates a converter for values that belong to no column. With a spelling, it also accepts the formats that people
     * write.
     */
    public Converter(Type source, Type target, Literals literals, @Nullable Spelling spelling) {
        this(new Field("", source), target, literals, spelling);
    }

    /** Creates a converter for the values of one column, which are converted in row order. */
    public Converter(Field source, Type target, Literals literals, @Nullable Spelling spelling) {
        this.numbers =
                spelling == null || !target.kind().isNumber() ? null : new NumberSpellings(spelling, source.origin());
        this.dropsNoise = source.origin() != null && source.type().kind() == Kind.TEXT && target.kind() != Kind.DOUBLE;
        this.dates = spelling == null || !target.kind().isTemporal() ? null : new DateSpellings(spelling);
        this.target = target;
        this.literals = literals;
        this.fromJson = source.type().kind() == Kind.ANY;
    }

    /**
     * Returns whether every value of the source type is sure to fit the target type, apart from any database's own
     * rules.
     */
    public static boolean takesAll(Type source, Type target) {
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
    public static boolean onlyWidens(Type source, Type target) {
        return takesAll(source, target) && (source.kind() == target.kind() || source.kind() == Kind.INTEGER);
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
        if (numbers != null) {
            numbers.moveTo(row);
        }
        return convert(withoutNoise(value), target, fromJson);
    }

    /**
     * Rounds a spreadsheet's number to the digits that the spreadsheet shows, and returns any other value unchanged.
     */
    public @Nullable Object withoutNoise(@Nullable Object value) {
        return dropsNoise ? SpreadsheetNumbers.withoutNoise(value) : value;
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
            case BOOLEAN -> truth(given);
            case INTEGER, DECIMAL, REAL, DOUBLE -> number(given, type);
            case TEXT, OTHER, CURSOR -> text(given, type);
            case BINARY -> binary(given, type);
            case DATE, TIME, TIME_WITH_ZONE, TIMESTAMP, TIMESTAMP_WITH_ZONE, DATE_OR_TIMESTAMP -> temporal(given, type);
            case JSON -> json(given, json);
            case ARRAY, COMPOSITE -> structure(given, type, json);
            case ANY -> given;
        };
        literals.check(converted, type);
        return converted;
    }

    private static Boolean truth(Object value) {
        Boolean truth = ValueText.truth(ValueText.of(value));
        if (truth == null) {
            throw BadValue.unreadable(value, "is neither true nor false");
        }
        return truth;
    }

    private Number number(Object value, Type type) {
        Number number = value instanceof Number own
                ? own
                : numbers != null ? numbers.read(ValueText.of(value)) : Numbers.parse(ValueText.of(value));
        if (number == null && type.kind() == Kind.INTEGER && type.size() != Type.OPEN && type.size() <= FLAG_BITS) {
            Boolean truth = ValueText.truth(ValueText.of(value));
            number = truth == null ? null : Long.valueOf(truth ? 1 : 0);
        }
        if (number == null) {
            throw BadValue.unreadable(value, "is not a number");
        }
        if (numbers != null
                && number instanceof BigDecimal exact
                && value instanceof String text
                && (type.kind() == Kind.INTEGER || type.scale() == 0)) {
            SpreadsheetNumbers.refuseIfCut(text, exact);
        }
        return Numbers.fit(number, type);
    }

    private static String text(Object value, Type type) {
        String text = wellFormed(ValueText.of(value));
        if (type.size() != Type.OPEN
                && text.length() > type.size()
                && text.codePointCount(0, text.length()) > type.size()) {
            throw BadValue.tooLong(text, "is longer than " + Words.count(type.size(), "character"));
        }
        return text;
    }

    /** An unpaired surrogate is rejected, because drivers would send it as a question mark. */
    private static String wellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (Character.isSurrogate(c) && !(++i < text.length() && Character.isSurrogatePair(c, text.charAt(i)))) {
                throw BadValue.of("the text holds half of a surrogate pair, which is no character");
            }
        }
        return text;
    }

    private static byte[] binary(Object value, Type type) {
        byte[] bytes = value instanceof byte[] own ? own : hex(ValueText.of(value));
        if (type.size() != Type.OPEN && bytes.length > type.size()) {
            throw BadValue.tooLong(bytes, "is longer than " + Words.count(type.size(), "byte"));
        }
        return bytes;
    }

    private static byte[] hex(String text) {
        if (!text.startsWith("\\x")
                || text.length() % 2 != 0
                || !text.chars().skip(2).allMatch(HexFormat::isHexDigit)) {
            throw BadValue.unreadable(text, "is not binary: write \\x and two hex digits for each byte");
        }
        return HexFormat.of().parseHex(text, 2, text.length());
    }

    private Object temporal(Object value, Type type) {
        if (!(value instanceof String text)) {
            return Temporals.fit(value, type);
        }
        Object parsed = dates != null ? dates.read(text) : Temporals.parse(text);
        if (parsed != null) {
            return Temporals.fit(parsed, type);
        }
        if (literals.read(text, type) instanceof String verbatim) {
            return verbatim;
        }
        BadValue refusal = BadValue.badTime(
                text, type.kind().isTime() ? "is not a time such as 23:59:00" : "is not a date such as 2024-12-31");
        throw dates == null || type.kind().isTime()
                ? refusal
                : refusal.with(Setting.DATE_FORMAT.set("read other forms"));
    }

    private static Json json(Object value, boolean json) {
        if (value instanceof Json own) {
            return own;
        }
        return value instanceof String text && !json
                ? JsonText.checked(wellFormed(text))
                : new Json(wellFormed(JsonText.of(value)));
    }

    private Object structure(Object value, Type type, boolean json) {
        boolean array = type.kind() == Kind.ARRAY;
        Object parts = value;
        boolean partsAreJson = json;
        if (value instanceof String text) {
            Object literal = literals.read(wellFormed(text), type);
            if (literal instanceof String verbatim) {
                return verbatim;
            }
            partsAreJson = literal == null;
            parts = literal == null && text.startsWith(array ? "[" : "{") ? JsonText.parse(text) : literal;
        }
        if (array && parts instanceof List<?> items) {
            return items(items, type.element(), partsAreJson);
        }
        if (!array && parts instanceof Map<?, ?> members) {
            return attributes(members, type, partsAreJson);
        }
        throw BadValue.unreadable(
                value,
                array ? "is not an array such as [1,2]" : "is not an object with " + Field.names(type.attributes()));
    }

    private List<@Nullable Object> items(List<?> items, Type element, boolean json) {
        boolean listIsAnItem = element.kind() == Kind.ARRAY || (element.kind() == Kind.JSON && json);
        List<@Nullable Object> converted = new ArrayList<>(items.size());
        for (Object item : items) {
            converted.add(
                    item instanceof List<?> inner && !listIsAnItem
                            ? items(inner, element, json)
                            : convert(item, element, json));
        }
        return converted;
    }

    private Map<String, @Nullable Object> attributes(Map<?, ?> members, Type type, boolean json) {
        Map<String, @Nullable Object> converted = new LinkedHashMap<>();
        type.attributes().forEach(attribute -> converted.put(attribute.name(), null));
        Set<String> given = new HashSet<>();
        members.forEach((key, member) -> {
            Field attribute = attribute(String.valueOf(key), type);
            if (!given.add(attribute.name())) {
                throw BadValue.of("attribute " + attribute.name() + " is given twice");
            }
            try {
                converted.put(attribute.name(), convert(member, attribute.type(), json));
            } catch (BadValue e) {
                throw e.at("attribute " + attribute.name());
            }
        });
        return converted;
    }

    private static Field attribute(String key, Type type) {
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
            NameMatch.best(key, Field.names(type.attributes()))
                    .forEach(i -> alike.add(type.attributes().get(i)));
        }
        if (alike.size() != 1) {
            throw BadValue.unreadable(
                    key, "is no attribute of " + type.name() + ", which has " + Field.names(type.attributes()));
        }
        return alike.get(0);
    }
}
