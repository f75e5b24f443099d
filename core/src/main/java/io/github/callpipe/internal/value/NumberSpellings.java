package io.github.callpipe.internal.value;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Setting;
import java.text.DecimalFormatSymbols;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the numbers of one column as people write them, where that leaves no doubt. */
final class NumberSpellings {
    static final String IN_DOUBT = " may be about ";

    private static final int LONGEST = 2000;
    private static final Pattern DRESSED = Pattern.compile(
            "(\\()?([+\\-\u2212])?\\h?(?:\\p{Sc}\\h?)?([+\\-\u2212])?([\\d.,][\\d.,'\u2019\\h]*?)([eE][+-]?\\d+)?(?:\\h?\\p{Sc})?(-)?(\\))?");

    /** A mark with three digits after it may be a decimal one, or stand after the thousands. */
    private static final Pattern EITHER = Pattern.compile("[1-9]\\d{0,2}[.,]\\d{3}");

    /** In threes, or in India's twos before the last three. */
    private static final Pattern GROUPED =
            Pattern.compile("[1-9]\\d{0,2}([.,'\u2019\\h])(?:(?:\\d{3}\\1)*|(?:\\d\\d\\1)*)\\d{3}");

    /** The locale's decimal mark, or 0. */
    private final char point;

    /** The first row that showed a decimal comma. Only later rows are read with it in mind, also when they are read again. */
    private long commaShownAt;

    private long row;

    private final Places places;
    private Places.@Nullable Place place;

    /** {@link #commaShownAt} of each other file in which it is known. */
    private final Map<Places.Place, Long> ofOtherFiles = new HashMap<>();

    NumberSpellings(Spelling spelling, boolean commaExpected) {
        this.point = spelling.locale() == null
                ? 0
                : DecimalFormatSymbols.getInstance(spelling.locale()).getDecimalSeparator();
        this.commaShownAt = commaExpected ? Long.MIN_VALUE : Long.MAX_VALUE;
        this.places = spelling.places();
    }

    /** The values that follow stand in this row. */
    void moveTo(long number) {
        row = number;
        Places.Place next = places.of(number);
        if (next != null && (place == null || next.before() != place.before())) {
            if (place != null && commaShownAt != Long.MAX_VALUE) {
                ofOtherFiles.put(place, commaShownAt);
            }
            commaShownAt = ofOtherFiles.getOrDefault(next, next.decimalCommas() ? Long.MIN_VALUE : Long.MAX_VALUE);
            place = next;
        }
    }

    /** @return null if the text is no number */
    @Nullable
    Number read(String text) {
        boolean dotInDoubt = (point == ',' || (point == 0 && commaShownAt < row)) && text.indexOf('.') >= 0;
        Number plain = dotInDoubt && text.length() < LONGEST ? null : Numbers.parse(text);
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
            if (point == 0 && (mark == ',' || commaShownAt < row)) {
                throw BadValue.unreadable(
                                text,
                                IN_DOUBT.stripLeading() + digits.substring(0, last) + ", or a thousand times that")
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
