package io.github.callpipe.internal.value;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;

/** Converts numbers to and from plain text, and checks that a number fits a type without being changed. */
public final class Numbers {
    /**
     * No database stores this many digits, and the time needed to parse a number grows quadratically with its length.
     */
    static final int MAX_DIGITS = 150_000;

    private static final int LONG_DIGITS = 18;
    private static final int PLAIN_EXPONENT = 21;

    private static final Pattern POINT_OR_THOUSANDS = Pattern.compile("\\D*[1-9]\\d{0,2}\\.\\d{3}\\D*");

    private Numbers() {}

    /** Parses a number as SQL and JSON write it. Returns null if the text is not a number. */
    public static @Nullable Number parse(String text) {
        int digits = 0;
        boolean whole = true;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c >= '0' && c <= '9') {
                digits++;
            } else if (c == '.' || c == 'e' || c == 'E' || c == '-' || c == '+') {
                whole &= i == 0 && (c == '-' || c == '+');
            } else {
                return parseNonFinite(text);
            }
        }
        if (digits == 0) {
            return null;
        }
        if (whole && digits <= LONG_DIGITS) {
            long number = Long.parseLong(text);
            return number == 0 && text.charAt(0) == '-' ? (Number) (-0.0) : (Number) number;
        }
        if (digits > MAX_DIGITS) {
            throw BadValueException.outOfRange(text, "has more than " + Words.count(MAX_DIGITS, "digit"));
        }
        BigDecimal number;
        try {
            number = new BigDecimal(text);
        } catch (NumberFormatException e) {
            return null;
        }
        if (Math.abs((long) number.scale()) > MAX_DIGITS) {
            throw BadValueException.outOfRange(text, "has an exponent beyond " + MAX_DIGITS);
        }
        return number.signum() == 0 && text.charAt(0) == '-' ? (Number) (-0.0) : number;
    }

    private static @Nullable Double parseNonFinite(String text) {
        return switch (Words.lower(text)) {
            case "nan" -> Double.NaN;
            case "infinity", "+infinity", "inf", "+inf" -> Double.POSITIVE_INFINITY;
            case "-infinity", "-inf" -> Double.NEGATIVE_INFINITY;
            default -> null;
        };
    }

    public static boolean isFinite(Number number) {
        return !(number instanceof Double || number instanceof Float) || Double.isFinite(number.doubleValue());
    }

    /**
     * Formats an exact number with all its digits, and a floating-point number with the fewest digits that parse back
     * to the same value.
     */
    public static String toText(Number number) {
        if (number instanceof BigDecimal exact) {
            return exact.scale() < -PLAIN_EXPONENT ? exact.toString() : exact.toPlainString();
        }
        if (number instanceof Long || number instanceof BigInteger || !isFinite(number)) {
            return number.toString();
        }
        if (number.doubleValue() == 0) {
            return 1 / number.doubleValue() < 0 ? "-0" : "0";
        }
        BigDecimal shortest = toDecimal(number);
        int exponent = shortest.precision() - shortest.scale();
        return Math.abs(exponent) < PLAIN_EXPONENT ? shortest.toPlainString() : shortest.toString();
    }

    /**
     * Returns whether servers print the number as {@link #toText} does: without an exponent, and with the same digits.
     */
    public static boolean printsSameOnAllServers(double number) {
        return Double.valueOf(number).equals(0.0) || (Math.abs(number) >= 1e-4 && Math.abs(number) < 1e15);
    }

    /** Converts a number, which must be finite, to a decimal. */
    public static BigDecimal toDecimal(Number number) {
        if (number instanceof BigDecimal exact) {
            return exact;
        }
        if (number instanceof Long whole) {
            return BigDecimal.valueOf(whole);
        }
        // Before Java 19, Double.toString may return more digits than the shortest form has.
        String shortest = number instanceof Float single
                ? NumberOutput.toString(single.floatValue(), true)
                : NumberOutput.toString(number.doubleValue(), true);
        return new BigDecimal(shortest).stripTrailingZeros();
    }

    /**
     * Returns the same number in the Java class for the type's kind, and refuses a number that the type would change.
     */
    public static Number fitToType(Number number, Type type) {
        if (!isFinite(number)) {
            if (type.kind() == Kind.INTEGER) {
                throw BadValueException.outOfRange(number, "is not a whole number");
            }
            return type.kind() == Kind.REAL ? (Number) number.floatValue() : (Number) number.doubleValue();
        }
        if (type.unsigned() && toDecimal(number).signum() < 0) {
            throw outOfRange(number, type);
        }
        return switch (type.kind()) {
            case INTEGER -> fitToInteger(number, type);
            case DECIMAL -> checkPrecisionAndScale(toDecimal(number), type);
            default -> fitToFloatingPoint(number, type);
        };
    }

    private static Number fitToInteger(Number number, Type type) {
        int bits = type.size() == Type.OPEN ? Integer.MAX_VALUE : type.size() - (type.unsigned() ? 0 : 1);
        if (number instanceof Long small) {
            if (Long.SIZE - Long.numberOfLeadingZeros(small < 0 ? ~small : small) > bits) {
                throw outOfRange(number, type);
            }
            return small;
        }
        BigDecimal exact = toDecimal(number);
        if (!fitsDecimalPlaces(exact, 0)) {
            throw BadValueException.outOfRange(number, "is not a whole number, and would be rounded");
        }
        BigInteger big = exact.toBigInteger();
        if (big.bitLength() > bits) {
            throw outOfRange(number, type);
        }
        return big.bitLength() < Long.SIZE ? (Number) big.longValue() : new BigDecimal(big);
    }

    private static BigDecimal checkPrecisionAndScale(BigDecimal number, Type type) {
        if (type.scale() != Type.OPEN && !fitsDecimalPlaces(number, type.scale())) {
            throw BadValueException.outOfRange(
                    number, "would be rounded to " + Words.count(type.scale(), "decimal place"));
        }
        int places = type.scale() == Type.OPEN ? Math.max(0, number.scale()) : type.scale();
        if (type.size() != Type.OPEN
                && number.signum() != 0
                && number.precision() - number.scale() > type.size() - places) {
            throw outOfRange(number, type);
        }
        return number;
    }

    private static boolean fitsDecimalPlaces(BigDecimal number, int places) {
        return number.scale() <= places
                || number.setScale(places, RoundingMode.DOWN).compareTo(number) == 0;
    }

    /**
     * A number fits a floating-point type if the type's nearest value, printed with the same number of digits, equals
     * the number.
     */
    private static Number fitToFloatingPoint(Number number, Type type) {
        boolean single = type.kind() == Kind.REAL;
        if (number.doubleValue() == 0 && toDecimal(number).signum() == 0) {
            return single ? (Number) number.floatValue() : (Number) number.doubleValue();
        }
        BigDecimal given = checkPrecisionAndScale(toDecimal(number), type);
        String digits = given.toString();
        Number nearest = single ? (Number) Float.parseFloat(digits) : (Number) Double.parseDouble(digits);
        if (!isFinite(nearest) || nearest.doubleValue() == 0) {
            throw outOfRange(number, type);
        }
        if (toDecimal(nearest).compareTo(given) != 0) {
            BigDecimal printed = new BigDecimal(nearest.doubleValue()).round(new MathContext(given.precision()));
            if (printed.compareTo(given) != 0) {
                throw BadValueException.outOfRange(number, "would be rounded to " + toText(nearest));
            }
        }
        return nearest;
    }

    private static BadValueException outOfRange(Number number, Type type) {
        return BadValueException.outOfRange(number, "is out of range for " + type.name());
    }

    /** Returns whether the text is like 1.200, which means a thousand times as much in a locale with decimal commas. */
    public static boolean dependsOnDecimalMark(String text) {
        return text.length() < 2000 && POINT_OR_THOUSANDS.matcher(text).matches();
    }
}
