package io.github.callpipe.internal.value.convert;

import io.github.callpipe.internal.value.BadValueException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Handles the ways in which spreadsheets distort numbers. */
final class SpreadsheetNumbers {
    private static final MathContext SHOWN_DIGITS = new MathContext(15);

    /** Excel writes a number of twelve digits or more with an exponent, and with as few digits as fit the cell. */
    private static final int MIN_TRUNCATED_DIGITS = 12;

    private static final Pattern EXPONENT = Pattern.compile("[eE]\\+");

    private SpreadsheetNumbers() {}

    /**
     * Rounds a cell's fractional number to the 15 digits that Excel shows, such as 3.3 for 3.3000000000000003. Any
     * other value is returned unchanged.
     */
    static @Nullable Object roundToShownDigits(@Nullable Object value) {
        if (!(value instanceof BigDecimal number)
                || number.precision() <= SHOWN_DIGITS.getPrecision()
                || number.scale() <= 0
                || number.precision() - number.scale() > SHOWN_DIGITS.getPrecision()) {
            return value;
        }
        BigDecimal shown = number.round(SHOWN_DIGITS).stripTrailingZeros();
        return shown.scale() < 0 ? shown.setScale(0) : shown;
    }

    /** Rejects an integer whose last digits are merely zeros implied by its exponent. */
    static void rejectIfTruncated(String text, BigDecimal number) {
        if (number.scale() < 0
                && number.precision() - number.scale() >= MIN_TRUNCATED_DIGITS
                && EXPONENT.matcher(text).find()) {
            throw BadValueException.outOfRange(
                    text,
                    "lacks its last digits, which a spreadsheet has cut off; export the column as text, or with all its digits");
        }
    }
}
