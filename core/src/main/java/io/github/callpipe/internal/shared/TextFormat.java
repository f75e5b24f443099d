package io.github.callpipe.internal.shared;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type.Kind;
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

/** A field's values as text, by its date or number pattern if it has one. */
public final class TextFormat {
    private final @Nullable DecimalFormat numbers;
    private final @Nullable DateTimeFormatter dates;

    /** Refuses a pattern that does not suit the field's type. */
    public TextFormat(Field field) {
        this(field, null, RoundingMode.HALF_UP);
    }

    /** @param locale null for a decimal point and English names */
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
            throw Problem.refused("The format of field " + field.name() + " is not a Java pattern: " + e.getMessage());
        }
        if (pattern != null && numbers == null && dates == null) {
            throw Problem.refused("Field " + field.name() + " has a format, which needs a number or date type.");
        }
        if (numbers != null) {
            numbers.setRoundingMode(rounding);
        }
    }

    /** The field itself, if its pattern suits it. */
    public static Field checked(Field field) {
        new TextFormat(field).apply(null);
        return field;
    }

    /** The value as text if the pattern applies to it, else unchanged. */
    public @Nullable Object apply(@Nullable Object value) {
        if (numbers != null && value instanceof Number number && Numbers.isFinite(number)) {
            return numbers.format(Numbers.decimal(number));
        }
        return dates != null && value instanceof TemporalAccessor temporal ? dates.format(complete(temporal)) : value;
    }

    /** Fills in what the value lacks, so that no letter of a pattern can fail on it. */
    private static ZonedDateTime complete(TemporalAccessor value) {
        return ZonedDateTime.of(
                requireNonNullElse(value.query(TemporalQueries.localDate()), LocalDate.EPOCH),
                requireNonNullElse(value.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT),
                requireNonNullElse(value.query(TemporalQueries.offset()), ZoneOffset.UTC));
    }
}
