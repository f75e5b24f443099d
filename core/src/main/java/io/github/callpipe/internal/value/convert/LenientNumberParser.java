package io.github.callpipe.internal.value.convert;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.Numbers;
import java.text.DecimalFormatSymbols;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses the numbers of one column in the formats that people write, as long as the text is unambiguous. */
final class LenientNumberParser {

    private static final int MAX_LENGTH = 2000;
    private static final Pattern FORMATTED_NUMBER = Pattern.compile(
            "(\\()?([+\\-\u2212])?\\h?(?:\\p{Sc}\\h?)?([+\\-\u2212])?([\\d.,][\\d.,'\u2019\\h]*?)([eE][+-]?\\d+)?(?:\\h?\\p{Sc})?(-)?(\\))?");

    /** A separator that is followed by three digits may be either a decimal separator or a thousands separator. */
    private static final Pattern AMBIGUOUS_SEPARATOR = Pattern.compile("[1-9]\\d{0,2}[.,]\\d{3}");

    /** Digits are grouped in threes or, as in India, in twos before the last three. */
    private static final Pattern GROUPED_DIGITS =
            Pattern.compile("[1-9]\\d{0,2}([.,'\u2019\\h])(?:(?:\\d{3}\\1)*|(?:\\d\\d\\1)*)\\d{3}");

    /** This is the locale's decimal separator, or 0 if no locale is set. */
    private final char decimalSeparator;

    private final RowLocations rowLocations;
    private final @Nullable String column;

    /**
     * This is the first row that showed a decimal comma, which is tracked for an input that cannot be read ahead. It
     * affects only later rows.
     */
    private long firstDecimalCommaRow = Long.MAX_VALUE;

    private long row;

    /** @param column the column's name in the input, or null if the values belong to no column */
    LenientNumberParser(InputValueFormat inputValueFormat, @Nullable String column) {
        this.decimalSeparator = inputValueFormat.locale() == null
                ? 0
                : DecimalFormatSymbols.getInstance(inputValueFormat.locale()).getDecimalSeparator();
        this.rowLocations = inputValueFormat.places();
        this.column = column;
    }

    /** Sets the row that the following values belong to. */
    void setCurrentRow(long number) {
        row = number;
    }

    private boolean expectsDecimalComma() {
        Boolean known = column == null ? null : rowLocations.expectsDecimalComma(row, column);
        if (known == null && column != null && firstDecimalCommaRow < row) {
            // If the row is rejected, the reject must record the decimal comma, because it will be read again without
            // the earlier rows.
            rowLocations.overrideDecimalComma(row, column, true);
        }
        return known != null ? known : firstDecimalCommaRow < row;
    }

    /** @return null if the text is not a number */
    @Nullable
    Number parse(String text) {
        int dot = decimalSeparator == '.' || text.length() >= MAX_LENGTH ? -1 : text.indexOf('.');
        boolean dotInDoubt = dot >= 0
                && (decimalSeparator == ','
                        || (dot == text.length() - ".000".length()
                                && dot <= "-999".length()
                                && text.charAt(0) != '0'
                                && expectsDecimalComma()));
        Number plain = dotInDoubt ? null : Numbers.parse(text);
        Matcher parts = plain == null && text.length() < MAX_LENGTH ? FORMATTED_NUMBER.matcher(text) : null;
        if (parts == null || !parts.matches() || (parts.group(1) == null) != (parts.group(7) == null)) {
            return plain;
        }
        List<String> hints = Stream.of(parts.group(1), parts.group(2), parts.group(3), parts.group(6))
                .filter(Objects::nonNull)
                .toList();
        String digits = hints.size() > 1 ? null : normalizeDigits(parts.group(4), text, parts.group(5) != null);
        return digits == null
                ? null
                : Numbers.parse((hints.isEmpty() || hints.get(0).equals("+") ? "" : "-")
                        + digits
                        + requireNonNullElse(parts.group(5), ""));
    }

    private @Nullable String normalizeDigits(String digits, String text, boolean hasExponent) {
        int last = Math.max(digits.lastIndexOf('.'), digits.lastIndexOf(','));
        char mark = last < 0 ? 0 : digits.charAt(last);
        boolean isDecimal = last >= 0 && digits.indexOf(mark) == last;
        if (!hasExponent && AMBIGUOUS_SEPARATOR.matcher(digits).matches()) {
            if (decimalSeparator == 0 && (mark == ',' || expectsDecimalComma())) {
                throw BadValueException.unreadable(
                                text, "may be about " + digits.substring(0, last) + ", or a thousand times that")
                        .withRemedies(Setting.LOCALE.set("say which"));
            }
            isDecimal = decimalSeparator == 0 || mark == decimalSeparator;
        }
        String whole = isDecimal ? digits.substring(0, last) : digits;
        String fraction = isDecimal ? digits.substring(last + 1) : "";
        if (!fraction.matches("\\d*")
                || (!whole.matches("\\d*") && !GROUPED_DIGITS.matcher(whole).matches())
                || (isDecimal && mark == ',' && (whole.isEmpty() || fraction.isEmpty()))) {
            return null;
        }
        if (mark == (isDecimal ? ',' : '.')) {
            firstDecimalCommaRow = Math.min(firstDecimalCommaRow, row);
        }
        return whole.replaceAll("\\D", "") + (isDecimal ? "." + fraction : "");
    }
}
