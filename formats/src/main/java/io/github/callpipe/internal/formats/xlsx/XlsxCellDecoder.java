package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts the stored values of a workbook's cells to Java values, and escapes and unescapes cell text. */
final class XlsxCellDecoder {
    private static final long DAY_MILLIS = 86_400_000;
    private static final Pattern ESCAPE = Pattern.compile("_x(\\p{XDigit}{4})_");

    /** Matches characters that XML cannot hold or would alter, and text that would be mistaken for an escape. */
    private static final Pattern UNWRITABLE =
            Pattern.compile("[\\x00-\\x08\\x0b-\\x1f\\ufffe\\uffff]|_(?=x\\p{XDigit}{4}_)|^\\s|\\s\\z");

    /** Some programs store a formula's error as plain text. */
    private static final Set<String> ERRORS =
            Set.of("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!", "#ERROR!");

    private static final Pattern LONG_FRACTION = Pattern.compile("-?\\d{1,15}\\.\\d{2,24}");

    private final boolean uses1904Dates;
    private final SharedStrings strings;
    private final List<XlsxStyle> styles;

    XlsxCellDecoder(boolean uses1904Dates, SharedStrings strings, List<XlsxStyle> styles) {
        this.uses1904Dates = uses1904Dates;
        this.strings = strings;
        this.styles = styles;
    }

    static String escape(String text) {
        return UNWRITABLE
                .matcher(text)
                .replaceAll(c -> String.format("_x%04X_", (int) c.group().charAt(0)));
    }

    static String unescape(String text) {
        return text.contains("_x")
                ? ESCAPE.matcher(text)
                        .replaceAll(code ->
                                Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 16))))
                : text;
    }

    @Nullable
    Object read(String type, int style, @Nullable String stored, boolean formula) throws IOException {
        boolean isText = type.equals("str") || type.equals("inlineStr");
        if (stored == null || (!isText && stored.isBlank())) {
            if (formula) {
                throw BadValueException.of(
                        "has a formula without a stored value; open the workbook in a spreadsheet program and save it");
            }
            return null;
        }
        String value = stored.strip();
        if (type.equals("e") || (formula && ERRORS.contains(value))) {
            throw BadValueException.of("holds the error " + value);
        } else if (isText && !(formula && isPrintedDouble(stored))) {
            return unescape(stored);
        }
        return switch (isText ? "n" : type) {
            case "s" -> strings.get(XlsxPartReader.parseInt(value));
            case "b" -> truth(value);
            case "d" -> isoDate(value);
            case "n" -> number(value, style >= 0 && style < styles.size() ? styles.get(style) : XlsxStyle.GENERAL);
            default -> throw BadValueException.of("has the unknown type " + Words.quoted(type));
        };
    }

    /**
     * Some programs store the result of every formula as text. A spreadsheet never turns a number into text with more than
     * 15 digits, so such a text, if it is exactly how a program prints a double, is a number.
     */
    private static boolean isPrintedDouble(String text) {
        if (!LONG_FRACTION.matcher(text).matches()) {
            return false;
        }
        BigDecimal number = new BigDecimal(text);
        double nearest = number.doubleValue();
        return number.precision() > 15
                && (Numbers.toText(nearest).equals(text)
                        || new BigDecimal(nearest)
                                .round(new MathContext(17))
                                .toPlainString()
                                .equals(text));
    }

    private static boolean truth(String stored) {
        return switch (Words.lower(stored)) {
            case "1", "true" -> true;
            case "0", "false" -> false;
            default ->
                throw BadValueException.of("holds " + Words.quoted(stored) + ", which is neither true nor false");
        };
    }

    private static Object isoDate(String stored) {
        Object value = ValueText.parseServerText(stored, Kind.TIMESTAMP);
        return value instanceof LocalDateTime moment && moment.toLocalTime().equals(LocalTime.MIDNIGHT)
                ? moment.toLocalDate()
                : value;
    }

    private Object number(String text, XlsxStyle style) {
        XlsxStyle.NumberDisplay numberDisplay = style.display();
        Number number = Numbers.parse(text);
        if (number == null) {
            throw BadValueException.of("holds " + Words.quoted(text) + ", which is no number");
        } else if (!Numbers.isFinite(number)) {
            return number;
        }
        BigDecimal stored = Numbers.toDecimal(number);
        double days = stored.doubleValue();
        if (numberDisplay == XlsxStyle.NumberDisplay.NUMBER) {
            // Files store 1.1 as 1.1000000000000001, which is the same double written with seventeen digits.
            boolean exact = stored.scale() <= 0 || !Double.isFinite(days);
            Number value = requireNonNull(Numbers.parse(exact ? Numbers.toText(stored) : Numbers.toText(days)));
            // Leading zeros are part of a code, such as a postcode. The text still converts to the same number for a
            // numeric parameter.
            int zeros = value instanceof Long whole && whole >= 0 && style.zeroPadWidth() > 1
                    ? style.zeroPadWidth() - whole.toString().length()
                    : 0;
            return zeros > 0 ? "0".repeat(zeros) + value : value;
        }
        long millis = Math.round(days * DAY_MILLIS);
        if (millis >= 0 && millis < DAY_MILLIS && numberDisplay != XlsxStyle.NumberDisplay.DATE) {
            return LocalTime.ofNanoOfDay(millis * 1_000_000);
        } else if (numberDisplay == XlsxStyle.NumberDisplay.ELAPSED && millis >= 0) {
            return millis / 3_600_000
                    + DateTimeFormatter.ISO_LOCAL_TIME
                            .format(LocalTime.ofNanoOfDay(millis % 3_600_000 * 1_000_000))
                            .substring(2);
        }
        // Excel counts the nonexistent 29 February 1900 as day 60.
        if (days < (uses1904Dates ? 0 : 1) || days >= 2_958_466 || (!uses1904Dates && (int) days == 60)) {
            throw BadValueException.of("is shown as a date, and " + stored + " is none");
        }
        LocalDate origin = uses1904Dates ? LocalDate.of(1904, 1, 1) : LocalDate.of(1899, 12, days < 60 ? 31 : 30);
        LocalDateTime moment = origin.atStartOfDay().plus(Duration.ofMillis(millis));
        return millis % DAY_MILLIS == 0 ? moment.toLocalDate() : moment;
    }
}
