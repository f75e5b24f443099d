package io.github.callpipe.internal.value;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts dates and times to and from ISO 8601, and checks that a value fits a type without being changed. */
public final class Temporals {
    private static final String TIME_REGEX = "(?<h>\\d\\d?):(?<m>\\d\\d)(?::(?<s>\\d\\d)(?:[.,](?<f>\\d{1,9})0*)?)?"
            + "(?: ?(?<z>[Zz]|UTC|GMT|(?<sign>[+-])(?<zh>\\d\\d?)(?::?(?<zm>\\d\\d)(?::(?<zs>\\d\\d))?)?))?";
    private static final Pattern TIME = Pattern.compile(TIME_REGEX);
    private static final Pattern DATE_OR_TIMESTAMP_PATTERN =
            Pattern.compile("(\\d{4})-(\\d\\d?)-(\\d\\d?)(?:[Tt ]" + TIME_REGEX + ")?");
    private static final int NANO_DIGITS = 9;

    private Temporals() {}

    /**
     * Parses a date, time or timestamp as ISO 8601 or SQL writes it. Returns null if the text has another format, or
     * names a day that does not exist.
     */
    public static @Nullable Object parse(String text) {
        try {
            Matcher moment = DATE_OR_TIMESTAMP_PATTERN.matcher(text);
            if (moment.matches()) {
                LocalDate day = LocalDate.of(number(moment.group(1)), number(moment.group(2)), number(moment.group(3)));
                if (moment.group("h") == null) {
                    return day;
                }
                LocalDateTime local = day.atTime(timeOfDay(moment));
                return moment.group("z") == null ? local : local.atOffset(offset(moment));
            }
            Matcher time = TIME.matcher(text);
            if (time.matches()) {
                return time.group("z") == null
                        ? timeOfDay(time)
                        : timeOfDay(time).atOffset(offset(time));
            }
            return null;
        } catch (DateTimeException e) {
            return null;
        }
    }

    private static LocalTime timeOfDay(Matcher found) {
        String fraction = requireNonNullElse(found.group("f"), "");
        int nanos = number(fraction + "0".repeat(NANO_DIGITS - fraction.length()));
        return LocalTime.of(number(found.group("h")), number(found.group("m")), number(found.group("s")), nanos);
    }

    private static ZoneOffset offset(Matcher found) {
        int sign = "-".equals(found.group("sign")) ? -1 : 1;
        return ZoneOffset.ofHoursMinutesSeconds(
                sign * number(found.group("zh")), sign * number(found.group("zm")), sign * number(found.group("zs")));
    }

    private static int number(@Nullable String digits) {
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    /** Refuses the value if the type would round these fractional digits of a second. */
    public static void checkFraction(String digits, Object value, Type type) {
        if (type.scale() != Type.OPEN && digits.replaceFirst("0+$", "").length() > type.scale()) {
            throw roundingError(value, type);
        }
    }

    private static BadValueException roundingError(Object value, Type type) {
        return BadValueException.badTime(
                value, "would be rounded to " + Words.count(type.scale(), "digit") + " of a second");
    }

    /**
     * Formats a value as ISO 8601, and converts a timestamp with a zone to UTC. Returns null if the value is not a date
     * or time.
     */
    static @Nullable String toText(Object value) {
        if (value instanceof LocalDate day) {
            return day.toString();
        } else if (value instanceof LocalDateTime local) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(local);
        } else if (value instanceof OffsetDateTime zoned) {
            return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(zoned.withOffsetSameInstant(ZoneOffset.UTC));
        } else if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        } else if (value instanceof OffsetTime time) {
            return DateTimeFormatter.ISO_OFFSET_TIME.format(time);
        }
        return null;
    }

    /**
     * Returns the same date or time in the Java class for the type's kind. A value without a zone is not given one, so
     * that the server interprets it in the connection's zone.
     */
    public static Object fitToType(Object value, Type type) {
        boolean timeOnly = value instanceof LocalTime || value instanceof OffsetTime;
        if (!(value instanceof TemporalAccessor temporal)
                || timeOnly != type.kind().isTime()) {
            throw BadValueException.badTime(value, type.kind().isTime() ? "is not a time of day" : "is not a date");
        }
        boolean takesZone = type.kind() == Kind.TIMESTAMP_WITH_ZONE
                || type.kind() == Kind.TIME_WITH_ZONE
                || type.kind() == Kind.DATE_OR_TIMESTAMP;
        if (!takesZone && temporal.isSupported(ChronoField.OFFSET_SECONDS)) {
            throw BadValueException.badTime(value, "has a time zone, which " + type.name() + " would drop");
        }
        if (value instanceof LocalDate day) {
            return type.kind() == Kind.DATE || type.kind() == Kind.DATE_OR_TIMESTAMP ? day : day.atStartOfDay();
        }
        if (type.kind() == Kind.DATE) {
            if (temporal.getLong(ChronoField.NANO_OF_DAY) != 0) {
                throw BadValueException.badTime(value, "has a time of day, which " + type.name() + " would drop");
            }
            return LocalDate.from(temporal);
        }
        if (type.scale() != Type.OPEN
                && type.scale() < NANO_DIGITS
                && temporal.get(ChronoField.NANO_OF_SECOND) % (int) Math.pow(10, NANO_DIGITS - type.scale()) != 0) {
            throw roundingError(value, type);
        }
        return value;
    }
}
