package io.github.callpipe.internal.plan;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.TextFormat;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts one field in a {@code fields} step. It can clean up the values, convert them to a type, and format them as
 * text with a pattern and a fixed width; each of these is optional.
 */
final class FieldConversion {
    private static final int MAX_WIDTH = 1_000_000;

    final Field outputField;
    private final UnaryOperator<String> trim;
    private final UnaryOperator<String> letterCase;
    private final @Nullable String nullIf;
    private final @Nullable String defaultValue;
    private final boolean changesValues;
    private final @Nullable ValueConverter valueConverter;
    private final @Nullable TextFormat format;
    private final int width;
    private final @Nullable String ifNull;
    private final boolean toText;

    /** This is true if every value stays the same and only gets a wider type. */
    private final boolean onlyWidens;

    private final boolean mayRefuse;

    FieldConversion(Map<String, String> keys, Field given, RoutineFinder types, RowLocations rowLocations)
            throws SQLException {
        this.trim = switch (keys.getOrDefault("trim", "none")) {
            case "none" -> text -> text;
            case "left" -> String::stripLeading;
            case "right" -> String::stripTrailing;
            case "both" -> String::strip;
            default ->
                throw JobErrors.refused(
                        "trim takes left, right or both, not " + Words.quoted(keys.getOrDefault("trim", "")) + ".");
        };
        this.letterCase = switch (keys.getOrDefault("case", "none")) {
            case "none" -> text -> text;
            case "lower" -> Words::lower;
            case "upper" -> text -> text.toUpperCase(Locale.ROOT);
            default ->
                throw JobErrors.refused(
                        "case takes lower or upper, not " + Words.quoted(keys.getOrDefault("case", "")) + ".");
        };
        this.nullIf = keys.get("null-if");
        this.defaultValue = keys.get("default");
        this.changesValues = keys.containsKey("case") || nullIf != null || defaultValue != null;
        Locale locale = Optional.ofNullable(keys.get("locale"))
                .map(InputValueFormat::parseLocale)
                .orElse(null);
        String name = keys.get("type");
        Type type = name == null ? given.type() : types.findType(name);
        // A string that is converted to JSON is treated as JSON text, even if it came from a JSON file.
        this.valueConverter = name == null && defaultValue == null
                ? null
                : new ValueConverter(
                        given.type().kind() == Kind.ANY && type.kind() == Kind.JSON
                                ? new Field(given.name(), Type.TEXT)
                                : given,
                        type,
                        new LiteralRules() {},
                        new InputValueFormat(locale, keys.get("read"), false, rowLocations));
        String pattern = keys.get("format");
        this.format = pattern == null
                ? null
                : new TextFormat(
                        new Field(given.name(), type, pattern, null),
                        locale,
                        parseRoundingMode(keys.getOrDefault("rounding", "half-up")));
        this.width = keys.containsKey("width") ? parseWidth(keys.get("width")) : 0;
        this.ifNull = keys.get("if-null");
        this.toText = pattern != null || width > 0 || ifNull != null;
        this.onlyWidens = !keys.containsKey("trim") && ValueConverter.isWideningOnly(given.type(), type);
        this.mayRefuse = width > 0 || defaultValue != null || !ValueConverter.alwaysFits(given.type(), type);
        Field made = toText ? new Field(given.name(), Type.TEXT) : name == null ? given : new Field(given.name(), type);
        this.outputField = made.renamed(keys.getOrDefault("as", given.name()));
    }

    private static int parseWidth(String text) {
        if (!text.matches("[1-9]\\d{0,8}") || Integer.parseInt(text) > MAX_WIDTH) {
            throw JobErrors.refused(
                    "width takes 1 to " + Words.count(MAX_WIDTH, "character") + ", not " + Words.quoted(text) + ".");
        }
        return Integer.parseInt(text);
    }

    private static RoundingMode parseRoundingMode(String word) {
        return Stream.of(RoundingMode.values())
                .filter(mode -> mode != RoundingMode.UNNECESSARY
                        && Words.lower(mode.name()).replace('_', '-').equals(word))
                .findFirst()
                .orElseThrow(() -> JobErrors.refused(
                        "rounding takes half-up, half-even, half-down, up, down, ceiling or floor, not "
                                + Words.quoted(word) + "."));
    }

    /**
     * This method is synchronized because rows are prepared on one thread and replayed on another, and a converter
     * learns from the values in its column.
     */
    synchronized @Nullable Object convert(@Nullable Object given, long row) {
        Object value = given instanceof String text ? letterCase.apply(trim.apply(text)) : given;
        value = value == null || value.equals(nullIf) ? defaultValue : value;
        try {
            value = valueConverter == null ? value : valueConverter.convert(value, row);
            if (value == null || !toText) {
                return value == null ? ifNull : value;
            }
            return padded(ValueText.of(format == null ? value : requireNonNull(format.apply(value))));
        } catch (BadValueException e) {
            throw e.at("field " + outputField.name());
        }
    }

    boolean mayRefuse() {
        return mayRefuse;
    }

    FieldOrigin originAfterConversion(FieldOrigin before) {
        if (before instanceof FieldOrigin.KnownUpFront knownUpFront) {
            return new FieldOrigin.KnownUpFront(
                    row -> convert(knownUpFront.read().apply(row), row.number()), knownUpFront.variesByRow());
        }
        return toText || changesValues
                ? new FieldOrigin.ClientDerived(
                        toText ? "a fields step makes text of" : "a fields step makes of a result")
                : before instanceof FieldOrigin.ServerResult serverResult
                        ? serverResult.asConverted(onlyWidens)
                        : before;
    }

    private String padded(String text) {
        if (width == 0) {
            return text;
        }
        int room = width - text.codePointCount(0, text.length());
        if (room < 0) {
            throw BadValueException.tooLong(text, "is longer than " + Words.count(width, "character"));
        }
        return text + " ".repeat(room);
    }
}
