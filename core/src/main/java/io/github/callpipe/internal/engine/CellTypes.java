package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Temporals;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.value.Spelling;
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
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a reject's cells cannot show in every format, such as that 1.125 was a number and no text. It is stored as a JSON object
 * that lists fields under the words below, so that a reject which is fed back gives the arguments that its row gave.
 */
final class CellTypes {
    /** The field is no column of text, so a string in it is a string, and not the text of some JSON. */
    private static final String ANY = "any";

    private static final String NUMBER = "number";
    private static final String BOOLEAN = "boolean";
    private static final String DATE = "date";
    private static final String TIMESTAMP = "timestamp";
    private static final String STRUCTURE = "structure";
    private static final String JSON = "json";

    /** Text that an apostrophe may have been put before, to keep a spreadsheet from running it. */
    private static final String FORMULA = "formula";

    /** Text like 1.200, from a column without decimal commas. */
    private static final String DECIMAL_POINT = "decimal-point";

    /** The same from a column with them, or read under a locale. A further word then names that locale. */
    private static final String AMBIGUOUS = "ambiguous";

    /** A sheet drops the zeros at the end of a fraction, so such a number says how many places it had. */
    private static final Pattern WITH_PLACES = Pattern.compile(NUMBER + "\\((\\d{1,4})\\)");

    private final Map<String, List<String>> wordsByField = new HashMap<>();

    /**
     * @param row 0 if its file has gone, so that nothing can show that a number is not ambiguous
     * @return null if the text of each cell says all
     */
    static @Nullable String describe(List<Field> fields, @Nullable Object[] values, long row, Spelling spelling) {
        Locale locale = spelling.locale();
        Map<String, List<String>> namesByWord = new TreeMap<>();
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            Consumer<String> list = word ->
                    namesByWord.computeIfAbsent(word, any -> new ArrayList<>()).add(field.name());
            if (field.type().kind() != Type.Kind.TEXT) {
                list.accept(ANY);
            }
            Optional.ofNullable(word(values[i])).ifPresent(list);
            if (values[i] instanceof String text && field.origin() != null && Numbers.dependsOnDecimalMark(text)) {
                boolean isAmbiguous = row == 0
                        || locale != null
                        || Boolean.TRUE.equals(spelling.places().expectsDecimalComma(row, field.origin()));
                list.accept(isAmbiguous ? AMBIGUOUS : DECIMAL_POINT);
                Optional.ofNullable(locale).ifPresent(own -> list.accept("locale(" + own.toLanguageTag() + ")"));
            }
        }
        return namesByWord.isEmpty() ? null : JsonText.of(namesByWord);
    }

    private static @Nullable String word(@Nullable Object value) {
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

    /** @throws BadValue if the text is not what {@link #describe} gives */
    CellTypes(@Nullable String described) {
        Object parsed = described == null || described.isBlank() ? Map.of() : JsonText.parse(described);
        if (!(parsed instanceof Map<?, ?> namesByWord)
                || !namesByWord.values().stream().allMatch(List.class::isInstance)) {
            throw BadValue.of("it does not list fields by their types");
        }
        namesByWord.forEach((word, names) -> ((List<?>) names)
                .forEach(name -> wordsByField
                        .computeIfAbsent(String.valueOf(name).strip(), any -> new ArrayList<>())
                        .add(String.valueOf(word))));
    }

    private List<String> words(Field field) {
        return wordsByField.getOrDefault(field.name().strip(), List.of());
    }

    /** The field as the first input had it, as far as that matters to its values. */
    Field retyped(Field field) {
        return new Field(field.name(), words(field).contains(ANY) ? Type.ANY : Type.TEXT, null, field.origin());
    }

    /**
     * The value that the cell stands for. One that was edited into something else stays as it is written.
     *
     * @param field as the file of rejects gives it
     */
    @Nullable
    Object restore(Field field, @Nullable Object cell, long row, Places places) {
        Object value = cell;
        for (String word : words(field)) {
            if ((word.equals(DECIMAL_POINT) || word.equals(AMBIGUOUS)) && field.origin() != null) {
                places.settleDecimalComma(row, field.origin(), word.equals(AMBIGUOUS));
            } else if (value != null && !(word.equals(JSON) && field.type().kind() == Type.Kind.ANY)) {
                value = restore(word, value);
            }
        }
        return value;
    }

    private static @Nullable Object restore(String word, Object cell) {
        Matcher places = WITH_PLACES.matcher(word);
        if (places.matches()) {
            Object value = restore(NUMBER, cell);
            int scale = Integer.parseInt(places.group(1));
            return value instanceof Number number
                            && Numbers.isFinite(number)
                            && Numbers.decimal(number).scale() < scale
                    ? Numbers.decimal(number).setScale(scale)
                    : value;
        } else if (!(cell instanceof String text)) {
            return word.equals(TIMESTAMP) && cell instanceof LocalDate day ? day.atStartOfDay() : cell;
        } else {
            try {
                return switch (word) {
                    case NUMBER -> requireNonNullElse(Numbers.parse(text.strip()), cell);
                    case BOOLEAN -> requireNonNullElse(ValueText.truth(text.strip()), cell);
                    case DATE, TIMESTAMP -> requireNonNullElse(Temporals.parse(text.strip()), cell);
                    case STRUCTURE -> JsonText.parse(text);
                    case JSON -> JsonText.checked(text);
                    case FORMULA -> withoutGuard(text);
                    default -> cell;
                };
            } catch (BadValue e) {
                return cell;
            }
        }
    }

    static String withoutGuard(String text) {
        return text.startsWith("'") && ValueText.looksLikeFormula(text.substring(1)) ? text.substring(1) : text;
    }
}
