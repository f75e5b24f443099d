package io.github.callpipe.internal.value;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Setting;
import java.text.DecimalFormatSymbols;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses the numbers of one column in the formats that people write, as long as the text is unambiguous. */
final class NumberSpellings {

    private static final int LONGEST = 2000;
    private static final Pattern DRESSED = Pattern.compile(
            "(\\()?([+\\-\u2212])?\\h?(?:\\p{Sc}\\h?)?([+\\-\u2212])?([\\d.,][\\d.,'\u2019\\h]*?)([eE][+-]?\\d+)?(?:\\h?\\p{Sc})?(-)?(\\))?");

    /** A separator that is followed by three digits may be either a decimal separator or a thousands separator. */
    private static final Pattern EITHER = Pattern.compile("[1-9]\\d{0,2}[.,]\\d{3}");

    /** Digits are grouped in threes or, as in India, in twos before the last three. */
    private static final Pattern GROUPED =
            Pattern.compile("[1-9]\\d{0,2}([.,'\u2019\\h])(?:(?:\\d{3}\\1)*|(?:\\d\\d\\1)*)\\d{3}");

    /** This is the locale's decimal separator, or 0 if no locale is set. */
    private final char point;

    private final Places places;
    private final @Nullable String column;

    /**
     * This is the first row that showed a decimal comma, which is tracked for an input that cannot be read ahead. It
     * affects only later rows.
     */
    private long commaShownAt = Long.MAX_VALUE;

    private long row;

    /** @param column the column's name in the input, or null if the values belong to no column */
    NumberSpellings(Spelling spelling, @Nullable String column) {
        this.point = spelling.locale() == null
                ? 0
                : DecimalFormatSymbols.getInstance(spelling.locale()).getDecimalSeparator();
        this.places = spelling.places();
        this.column = column;
    }

    /** Sets the row that the following values belong to. */
    void moveTo(long number) {
        row = number;
    }

    private boolean expectsDecimalComma() {
        Boolean known = column == null ? null : places.expectsDecimalComma(row, column);
        if (known == null && column != null && commaShownAt < row) {
            // If the row is rejected, the reject must record the decimal comma, because it will be read again without
            // the earlier rows.
            places.settleDecimalComma(row, column, true);
        }
        return known != null ? known : commaShownAt < row;
    }

    /** @return null if the text is not a number */
    @Nullable
    Number read(String text) {
        int dot = point == '.' || text.length() >= LONGEST ? -1 : text.indexOf('.');
        boolean dotInDoubt = dot >= 0
                && (point == ','
                        || (dot == text.length() - ".000".length()
                                && dot <= "-999".length()
                                && text.charAt(0) != '0'
                                && expectsDecimalComma()));
        Number plain = dotInDoubt ? null : Numbers.parse(text);
        Matcher parts = plain == null && text.length() < LONGEST ? DRESSED.matcher(text) : null;
        if (parts == null || !parts.matches() || (parts.group(1) == null) != (parts.group(7) == null)) {
            return plain;
        }
        List<String> hints = Stream.of(parts.group(1), parts.group(2), parts.group(3), parts.group(6))
                .filter(Objects::nonNull)
                .toList();
        String digits = hints.size() > 1 ? null : plainDigits(parts.group(4), text, parts.group(5) != null);
        return digits == null
                ? null
                : Numbers.parse((hints.isEmpty() || hints.get(0).equals("+") ? "" : "-")
                        + digits
                        + requireNonNullElse(parts.group(5), ""));
    }

    private @Nullable String plainDigits(String digits, String text, boolean hasExponent) {
        int last = Math.max(digits.lastIndexOf('.'), digits.lastIndexOf(','));
        char mark = last < 0 ? 0 : digits.charAt(last);
        boolean isDecimal = last >= 0 && digits.indexOf(mark) == last;
        if (!hasExponent && EITHER.matcher(digits).matches()) {
            if (point == 0 && (mark == ',' || expectsDecimalComma())) {
                throw BadValue.unreadable(
                                text, "may be about " + digits.substring(0, last) + ", or a thousand times that")
                        .with(Setting.LOCALE.set("say which"));
            }
            isDecimal = point == 0 || mark == point;
        }
        String whole = isDecimal ? digits.substring(0, last) : digits;
        String fraction = isDecimal ? digits.substring(last + 1) : "";
        if (!fraction.matches("\\d*")
                || (!whole.matches("\\d*") && !GROUPED.matcher(whole).matches())
                || (isDecimal && mark == ',' && (whole.isEmpty() || fraction.isEmpty()))) {
            return null;
        }
        if (mark == (isDecimal ? ',' : '.')) {
            commaShownAt = Math.min(commaShownAt, row);
        }
        return whole.replaceAll("\\D", "") + (isDecimal ? "." + fraction : "");
    }
}
