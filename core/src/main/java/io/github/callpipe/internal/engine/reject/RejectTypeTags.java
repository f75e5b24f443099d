package io.github.callpipe.internal.engine.reject;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.Temporals;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.io.Json;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Records the type information that the cells of a reject cannot show in every file format, such as that 1.125 was a
 * number and not text. The information is stored as a JSON object that lists field names under the tags below, so that
 * a reject which is fed back as input produces the same arguments as its original row.
 */
public final class RejectTypeTags {
    /** The field is not a text column, so a string in the field is a string value and not JSON source text. */
    private static final String ANY = "any";

    private static final String NUMBER = "number";
    private static final String BOOLEAN = "boolean";
    private static final String DATE = "date";
    private static final String TIMESTAMP = "timestamp";
    private static final String STRUCTURE = "structure";
    private static final String JSON = "json";

    /**
     * The value is text that may have been prefixed with an apostrophe, to keep a spreadsheet from running it as a
     * formula.
     */
    private static final String FORMULA = "formula";

    /** The value is text such as 1.200, from a column without decimal commas. */
    private static final String DECIMAL_POINT = "decimal-point";

    /**
     * The value is from a column that has decimal commas, or is text such as 1.200 that was read under a locale. An
     * additional tag names the locale, if there was one.
     */
    private static final String AMBIGUOUS = "ambiguous";

    /**
     * A spreadsheet drops the trailing zeros of a fraction, so the tag of a number with trailing zeros includes its
     * scale.
     */
    private static final Pattern NUMBER_WITH_SCALE = Pattern.compile(NUMBER + "\\((\\d{1,4})\\)");

    private final Map<String, List<String>> tagsByField = new HashMap<>();

    /**
     * Returns the JSON description of the row's types.
     *
     * @param row the row's number, or 0 if its file is gone, in which case nothing can prove a number unambiguous
     * @return null if the text of the cells needs no type information
     */
    static @Nullable String describe(
            List<Field> fields, @Nullable Object[] values, long row, InputValueFormat inputValueFormat) {
        Locale locale = inputValueFormat.locale();
        Map<String, List<String>> namesByWord = new TreeMap<>();
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            Consumer<String> list = word ->
                    namesByWord.computeIfAbsent(word, any -> new ArrayList<>()).add(field.name());
            if (field.type().kind() != Type.Kind.TEXT) {
                list.accept(ANY);
            }
            Optional.ofNullable(tagFor(values[i])).ifPresent(list);
            String origin = field.origin();
            if (origin == null) {
                continue;
            }
            BooleanSupplier hasDecimalCommas =
                    () -> Boolean.TRUE.equals(inputValueFormat.places().expectsDecimalComma(row, origin));
            if (values[i] instanceof String text && Numbers.dependsOnDecimalMark(text)) {
                list.accept(row == 0 || locale != null || hasDecimalCommas.getAsBoolean() ? AMBIGUOUS : DECIMAL_POINT);
                Optional.ofNullable(locale).ifPresent(own -> list.accept("locale(" + own.toLanguageTag() + ")"));
            } else if (field.type().kind() == Type.Kind.TEXT
                    && row > 0
                    && locale == null
                    && hasDecimalCommas.getAsBoolean()) {
                // The user may correct the cell to a number such as 1.200.
                list.accept(AMBIGUOUS);
            }
        }
        return namesByWord.isEmpty() ? null : JsonText.of(namesByWord);
    }

    private static @Nullable String tagFor(@Nullable Object value) {
        if (value instanceof String text) {
            return ValueText.looksLikeFormula(text) ? FORMULA : null;
        } else if (value instanceof BigDecimal number
                && number.scale() > Math.max(0, number.stripTrailingZeros().scale())) {
            return NUMBER + "(" + number.scale() + ")";
        } else if (value instanceof Number) {
            return NUMBER;
        } else if (value instanceof TemporalAccessor) {
            return value instanceof LocalDateTime ? TIMESTAMP : DATE;
        } else if (value instanceof Map || value instanceof List) {
            return STRUCTURE;
        }
        return value instanceof Boolean ? BOOLEAN : value instanceof Json ? JSON : null;
    }

    /**
     * Parses a description.
     *
     * @throws BadValueException if the text is not in the format that {@link #describe} returns
     */
    public RejectTypeTags(@Nullable String described) {
        Object parsed = described == null || described.isBlank() ? Map.of() : JsonText.parse(described);
        if (!(parsed instanceof Map<?, ?> namesByWord)
                || !namesByWord.values().stream().allMatch(List.class::isInstance)) {
            throw BadValueException.of("it does not list fields by their types");
        }
        namesByWord.forEach((word, names) -> ((List<?>) names)
                .forEach(name -> tagsByField
                        .computeIfAbsent(String.valueOf(name).strip(), any -> new ArrayList<>())
                        .add(String.valueOf(word))));
    }

    private List<String> tagsOf(Field field) {
        return tagsByField.getOrDefault(field.name().strip(), List.of());
    }

    /** Returns the field with the type that it had in the original input, as far as the type affects its values. */
    public Field withOriginalType(Field field) {
        return new Field(field.name(), tagsOf(field).contains(ANY) ? Type.ANY : Type.TEXT, null, field.origin());
    }

    /**
     * Returns the original value of a cell. A cell that was edited and no longer fits its tags is returned as written.
     *
     * @param field the field as it was read from the rejects file
     */
    public @Nullable Object restore(Field field, @Nullable Object cell, long row, RowLocations rowLocations) {
        Object value = cell;
        for (String word : tagsOf(field)) {
            if ((word.equals(DECIMAL_POINT) || word.equals(AMBIGUOUS)) && field.origin() != null) {
                rowLocations.overrideDecimalComma(row, field.origin(), word.equals(AMBIGUOUS));
            } else if (value != null && !(word.equals(JSON) && field.type().kind() == Type.Kind.ANY)) {
                value = restore(word, value);
            }
        }
        return value;
    }

    private static @Nullable Object restore(String word, Object cell) {
        Matcher places = NUMBER_WITH_SCALE.matcher(word);
        if (places.matches()) {
            Object value = restore(NUMBER, cell);
            int scale = Integer.parseInt(places.group(1));
            return value instanceof Number number
                            && Numbers.isFinite(number)
                            && Numbers.toDecimal(number).scale() < scale
                    ? Numbers.toDecimal(number).setScale(scale)
                    : value;
        } else if (!(cell instanceof String text)) {
            return word.equals(TIMESTAMP) && cell instanceof LocalDate day ? day.atStartOfDay() : cell;
        } else {
            try {
                return switch (word) {
                    case NUMBER -> requireNonNullElse(Numbers.parse(text.strip()), cell);
                    case BOOLEAN -> requireNonNullElse(ValueText.parseBoolean(text.strip()), cell);
                    case DATE, TIMESTAMP -> requireNonNullElse(Temporals.parse(text.strip()), cell);
                    case STRUCTURE -> JsonText.parse(text);
                    case JSON -> JsonText.validate(text);
                    case FORMULA -> stripFormulaEscape(text);
                    default -> cell;
                };
            } catch (BadValueException e) {
                return cell;
            }
        }
    }

    public static String stripFormulaEscape(String text) {
        return text.startsWith("'") && ValueText.looksLikeFormula(text.substring(1)) ? text.substring(1) : text;
    }
}
