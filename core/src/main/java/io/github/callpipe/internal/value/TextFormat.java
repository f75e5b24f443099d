package io.github.callpipe.internal.value;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.JobErrors;
import java.math.RoundingMode;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Formats a field's values with the field's date or number pattern, if it has one. */
public final class TextFormat {
    private final @Nullable DecimalFormat numbers;
    private final @Nullable DateTimeFormatter dates;

    /** Refuses a pattern that does not suit the field's type. */
    public TextFormat(Field field) {
        this(field, null, RoundingMode.HALF_UP);
    }

    /**
     * Creates the format.
     *
     * @param locale the locale, or null for a decimal point and English names
     */
    public TextFormat(Field field, @Nullable Locale locale, RoundingMode rounding) {
        String pattern = field.format();
        Kind kind = field.type().kind();
        try {
            numbers = pattern != null && kind.isNumber()
                    ? new DecimalFormat(
                            pattern, DecimalFormatSymbols.getInstance(requireNonNullElse(locale, Locale.ROOT)))
                    : null;
            dates = pattern != null && kind.isTemporal()
                    ? DateTimeFormatter.ofPattern(pattern, requireNonNullElse(locale, Locale.ENGLISH))
                    : null;
        } catch (IllegalArgumentException e) {
            throw JobErrors.refused(
                    "The format of field " + field.name() + " is not a Java pattern: " + e.getMessage());
        }
        if (pattern != null && numbers == null && dates == null) {
            throw JobErrors.refused("Field " + field.name() + " has a format, which needs a number or date type.");
        }
        if (numbers != null) {
            numbers.setRoundingMode(rounding);
        }
    }

    /** Returns the field unchanged, or refuses it if its pattern does not suit its type. */
    public static Field validated(Field field) {
        new TextFormat(field).apply(null);
        return field;
    }

    /** Returns the value as text if the pattern applies to it, and otherwise returns it unchanged. */
    public @Nullable Object apply(@Nullable Object value) {
        if (numbers != null && value instanceof Number number && Numbers.isFinite(number)) {
            return numbers.format(Numbers.toDecimal(number));
        }
        return dates != null && value instanceof TemporalAccessor temporal
                ? dates.format(toZonedDateTime(temporal))
                : value;
    }

    /** Fills in the parts that the value lacks, so that no pattern letter can fail on it. */
    private static ZonedDateTime toZonedDateTime(TemporalAccessor value) {
        return ZonedDateTime.of(
                requireNonNullElse(value.query(TemporalQueries.localDate()), LocalDate.EPOCH),
                requireNonNullElse(value.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT),
                requireNonNullElse(value.query(TemporalQueries.offset()), ZoneOffset.UTC));
    }
}
