package io.github.callpipe.internal.program;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.TextFormat;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import io.github.callpipe.internal.value.Spelling;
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
final class Conversion {
    private static final int MAX_WIDTH = 1_000_000;

    final Field field;
    private final UnaryOperator<String> trim;
    private final UnaryOperator<String> letterCase;
    private final @Nullable String nullIf;
    private final @Nullable String fallback;
    private final boolean changesValues;
    private final @Nullable Converter converter;
    private final @Nullable TextFormat format;
    private final int width;
    private final @Nullable String ifNull;
    private final boolean toText;

    /** This is true if every value stays the same and only gets a wider type. */
    private final boolean onlyWidens;

    private final boolean mayRefuse;

    Conversion(Map<String, String> keys, Field given, RoutineFinder types, Places places) throws SQLException {
        this.trim = switch (keys.getOrDefault("trim", "none")) {
            case "none" -> text -> text;
            case "left" -> String::stripLeading;
            case "right" -> String::stripTrailing;
            case "both" -> String::strip;
            default ->
                throw Problem.refused(
                        "trim takes left, right or both, not " + Words.quoted(keys.getOrDefault("trim", "")) + ".");
        };
        this.letterCase = switch (keys.getOrDefault("case", "none")) {
            case "none" -> text -> text;
            case "lower" -> Words::lower;
            case "upper" -> text -> text.toUpperCase(Locale.ROOT);
            default ->
                throw Problem.refused(
                        "case takes lower or upper, not " + Words.quoted(keys.getOrDefault("case", "")) + ".");
        };
        this.nullIf = keys.get("null-if");
        this.fallback = keys.get("default");
        this.changesValues = keys.containsKey("case") || nullIf != null || fallback != null;
        Locale locale =
                Optional.ofNullable(keys.get("locale")).map(Spelling::locale).orElse(null);
        String name = keys.get("type");
        Type type = name == null ? given.type() : types.type(name);
        // A string that is converted to JSON is treated as JSON text, even if it came from a JSON file.
        this.converter = name == null && fallback == null
                ? null
                : new Converter(
                        given.type().kind() == Kind.ANY && type.kind() == Kind.JSON
                                ? new Field(given.name(), Type.TEXT)
                                : given,
                        type,
                        new Literals() {},
                        new Spelling(locale, keys.get("read"), places));
        String pattern = keys.get("format");
        this.format = pattern == null
                ? null
                : new TextFormat(
                        new Field(given.name(), type, pattern, null),
                        locale,
                        rounding(keys.getOrDefault("rounding", "half-up")));
        this.width = keys.containsKey("width") ? width(keys.get("width")) : 0;
        this.ifNull = keys.get("if-null");
        this.toText = pattern != null || width > 0 || ifNull != null;
        this.onlyWidens = !keys.containsKey("trim") && Converter.onlyWidens(given.type(), type);
        this.mayRefuse = width > 0 || fallback != null || !Converter.takesAll(given.type(), type);
        Field made = toText ? new Field(given.name(), Type.TEXT) : name == null ? given : new Field(given.name(), type);
        this.field = made.renamed(keys.getOrDefault("as", given.name()));
    }

    private static int width(String text) {
        if (!text.matches("[1-9]\\d{0,8}") || Integer.parseInt(text) > MAX_WIDTH) {
            throw Problem.refused(
                    "width takes 1 to " + Words.count(MAX_WIDTH, "character") + ", not " + Words.quoted(text) + ".");
        }
        return Integer.parseInt(text);
    }

    private static RoundingMode rounding(String word) {
        return Stream.of(RoundingMode.values())
                .filter(mode -> mode != RoundingMode.UNNECESSARY
                        && Words.lower(mode.name()).replace('_', '-').equals(word))
                .findFirst()
                .orElseThrow(() ->
                        Problem.refused("rounding takes half-up, half-even, half-down, up, down, ceiling or floor, not "
                                + Words.quoted(word) + "."));
    }

    /**
     * This method is synchronized because rows are prepared on one thread and replayed on another, and a converter
     * learns from the values in its column.
     */
    synchronized @Nullable Object of(@Nullable Object given, long row) {
        Object value = given instanceof String text ? letterCase.apply(trim.apply(text)) : given;
        value = value == null || value.equals(nullIf) ? fallback : value;
        try {
            value = converter == null ? value : converter.convert(value, row);
            if (value == null || !toText) {
                return value == null ? ifNull : value;
            }
            return padded(ValueText.of(format == null ? value : requireNonNull(format.apply(value))));
        } catch (BadValue e) {
            throw e.at("field " + field.name());
        }
    }

    boolean mayRefuse() {
        return mayRefuse;
    }

    Origin origin(Origin before) {
        if (before instanceof Origin.Known known) {
            return new Origin.Known(row -> of(known.read().apply(row), row.number()), known.ofInput());
        }
        return toText || changesValues
                ? new Origin.Hidden(toText ? "a fields step makes text of" : "a fields step makes of a result")
                : before instanceof Origin.Given given ? given.asConverted(onlyWidens) : before;
    }

    private String padded(String text) {
        if (width == 0) {
            return text;
        }
        int room = width - text.codePointCount(0, text.length());
        if (room < 0) {
            throw BadValue.tooLong(text, "is longer than " + Words.count(width, "character"));
        }
        return text + " ".repeat(room);
    }
}
