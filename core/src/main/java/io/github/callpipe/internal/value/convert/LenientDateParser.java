package io.github.callpipe.internal.value.convert;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.Temporals;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZonedDateTime;
import java.time.chrono.IsoChronology;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.FormatStyle;
import java.time.format.ResolverStyle;
import java.time.format.TextStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses dates and times in the formats that people write, as long as the text is unambiguous. */
final class LenientDateParser {
    private static final int MAX_LENGTH = 100;
    private static final String OPTIONAL_TIME = "(?:(?:[T ]|, ?| at ) *(?<time>\\d\\d?:.*))?";
    private static final String MONTH_NAME = "(?<name>\\p{L}{3,})\\.?";
    private static final String DAY = "(?<day>\\d\\d?)(?:st|nd|rd|th|\\.)?";
    private static final String WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\\.?,? )?";
    private static final Pattern YEAR_FIRST = Pattern.compile(
            "(?<year>\\d{4})(?:([./-])(?<month>\\d\\d?)\\2(?<day>\\d\\d?)|(?<both>\\d{4}))" + OPTIONAL_TIME);
    private static final Pattern YEAR_LAST = Pattern.compile(
            "(?<one>\\d\\d?)(?<mark>[./-]) ?(?<two>\\d\\d?)\\k<mark> ?(?<year>\\d{4}|\\d\\d)" + OPTIONAL_TIME);
    private static final List<Pattern> WITH_MONTH_NAME = Stream.of(
                    DAY + "[ /-]?" + MONTH_NAME + ",?[ /-]?", MONTH_NAME + "[ /-]" + DAY + ",?[ /-]")
            .map(date -> Pattern.compile("(?i)" + WEEKDAY + date + "(?<year>\\d{4}|\\d\\d)" + OPTIONAL_TIME))
            .toList();
    private static final Pattern AM_PM_TIME = Pattern.compile("(?i)(0?[1-9]|1[0-2])(:[\\d:.]+)? ?([ap])\\.?m\\.?(.*)");

    private final @Nullable Locale locale;
    private final boolean isDayFirstByDefault;
    private final @Nullable String pattern;
    private final @Nullable DateTimeFormatter userFormatter;

    LenientDateParser(InputValueFormat inputValueFormat) {
        this.locale = inputValueFormat.locale();
        this.isDayFirstByDefault = inputValueFormat.dayFirst();
        this.pattern = inputValueFormat.dateFormat();
        this.userFormatter = pattern == null ? null : formatter(pattern, requireNonNullElse(locale, Locale.ENGLISH));
    }

    /**
     * A day or month may omit its leading zero if a separator delimits it. A two-digit year lies between 1950 and 2049.
     */
    static DateTimeFormatter formatter(String pattern, Locale locale) {
        if (pattern.replaceAll("'[^']*'", "").matches(".*[YD].*") || pattern.matches("[^Hh:]*mm[^:]*")) {
            throw JobErrors.refused(
                    Setting.DATE_FORMAT,
                    " " + Words.quoted(pattern)
                            + " is read as Java does: write yyyy for the year, MM for the month and dd for the day.");
        }
        try {
            DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
            String[] pieces = pattern.replaceAll("(?<![A-Za-z])([dMH])\\1(?![A-Za-z])", "$1")
                    .split("(?<!y)yy(?!y)", -1);
            for (int i = 0; i < pieces.length; i++) {
                (i == 0 ? builder : builder.appendValueReduced(ChronoField.YEAR_OF_ERA, 2, 2, 1950))
                        .appendPattern(pieces[i]);
            }
            return builder.parseDefaulting(ChronoField.ERA, 1)
                    .toFormatter(locale)
                    .withResolverStyle(ResolverStyle.STRICT);
        } catch (IllegalArgumentException e) {
            throw JobErrors.refused(
                    Setting.DATE_FORMAT,
                    " " + Words.quoted(pattern) + " is not a Java date pattern, such as dd/MM/yyyy: " + e.getMessage()
                            + ".");
        }
    }

    /** @return null if the text is not a date or time */
    @Nullable
    Object parse(String written) {
        Object value = userFormatter == null ? null : parseWithFormatter(written, userFormatter);
        value = value != null ? value : Temporals.parse(written);
        if (value != null || written.length() > MAX_LENGTH) {
            return value;
        }
        String text = written.replaceAll("\\h+", " ");
        value = Temporals.parse(to24HourTime(text));
        if (value == null && pattern != null && YEAR_LAST.matcher(text).matches()) {
            throw BadValueException.badTime(text, "does not match the date format " + pattern)
                    .withRemedies(Setting.DATE_FORMAT.set("read another form"));
        }
        return value != null ? value : parseCommonFormat(text);
    }

    private static @Nullable Object parseWithFormatter(String text, DateTimeFormatter format) {
        try {
            TemporalAccessor parsed = format.parse(text);
            LocalDate day = parsed.query(TemporalQueries.localDate());
            LocalTime time = parsed.query(TemporalQueries.localTime());
            if (time == null) {
                // A 12-hour time without AM or PM resolves to no time, and must not be dropped silently.
                return parsed.isSupported(ChronoField.HOUR_OF_AMPM) ? null : day;
            } else if (day == null) {
                return parsed.isSupported(ChronoField.DAY_OF_MONTH) ? null : time;
            }
            return parsed.query(TemporalQueries.zone()) == null
                    ? day.atTime(time)
                    : ZonedDateTime.from(parsed).toOffsetDateTime();
        } catch (DateTimeException e) {
            Matcher timed = Pattern.compile("(.+?)[T ](\\d\\d?:\\d\\d.*)").matcher(text);
            return text.length() <= MAX_LENGTH
                            && timed.matches()
                            && parseWithFormatter(timed.group(1), format) instanceof LocalDate day
                    ? Temporals.parse(day + " " + to24HourTime(timed.group(2)))
                    : null;
        }
    }

    private @Nullable Object parseCommonFormat(String text) {
        Matcher found = YEAR_FIRST.matcher(text);
        if (found.matches()) {
            String both = found.group("both");
            return both == null
                    ? assembleDate(text, found, found.group("month"), found.group("day"))
                    : assembleDate(text, found, both.substring(0, 2), both.substring(2));
        }
        found = YEAR_LAST.matcher(text);
        if (found.matches()) {
            return isDayFirst(text, found)
                    ? assembleDate(text, found, found.group("two"), found.group("one"))
                    : assembleDate(text, found, found.group("one"), found.group("two"));
        }
        for (Pattern named : WITH_MONTH_NAME) {
            found = named.matcher(text);
            if (found.matches()) {
                return assembleDate(text, found, monthNumber(found.group("name")), found.group("day"));
            }
        }
        return null;
    }

    private boolean isDayFirst(String text, Matcher found) {
        int one = Integer.parseInt(found.group("one"));
        int two = Integer.parseInt(found.group("two"));
        if (found.group("mark").equals(".")) {
            return true;
        }
        String usual = locale == null
                ? "y"
                : DateTimeFormatterBuilder.getLocalizedDateTimePattern(
                        FormatStyle.SHORT, null, IsoChronology.INSTANCE, locale);
        // English is written in both orders, so an English locale needs a country to decide.
        if (!usual.startsWith("y") && locale != null && !locale.equals(Locale.ENGLISH)) {
            return usual.startsWith("d");
        }
        if (isDayFirstByDefault) {
            return true;
        } else if (one != two && one <= 12 && two <= 12 && one > 0 && two > 0) {
            throw BadValueException.badTime(text, "may have the day or the month first")
                    .withRemedies(Setting.DATE_FORMAT.set("say which"));
        }
        return one > 12;
    }

    /** Returns the month's number, or "0" if the name does not identify exactly one month. */
    private String monthNumber(String name) {
        for (Locale language : List.of(requireNonNullElse(locale, Locale.ENGLISH), Locale.ENGLISH)) {
            List<Month> fitting = Stream.of(Month.values())
                    .filter(month -> Stream.of(TextStyle.FULL, TextStyle.SHORT, TextStyle.FULL_STANDALONE)
                            .anyMatch(style -> Words.lower(month.getDisplayName(style, language))
                                    .startsWith(Words.lower(name))))
                    .toList();
            if (fitting.size() == 1) {
                return Integer.toString(fitting.get(0).getValue());
            }
        }
        return "0";
    }

    private static @Nullable Object assembleDate(String text, Matcher found, String month, String day) {
        if (found.group("year").length() == 2) {
            throw BadValueException.badTime(text, "has a year of two digits")
                    .withRemedies(Setting.DATE_FORMAT.set("say how to read it"));
        }
        String time = found.group("time");
        return Temporals.parse(
                found.group("year") + "-" + month + "-" + day + (time == null ? "" : " " + to24HourTime(time)));
    }

    /** Converts a time with AM or PM to the 24-hour clock, and returns any other text unchanged. */
    private static String to24HourTime(String time) {
        Matcher half = AM_PM_TIME.matcher(time);
        if (!half.matches()) {
            return time;
        }
        int hour = Integer.parseInt(half.group(1)) % 12 + (half.group(3).equalsIgnoreCase("p") ? 12 : 0);
        return hour + requireNonNullElse(half.group(2), ":00") + half.group(4);
    }
}
