package io.github.callpipe.internal.value;

import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.Json;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.TemporalAccessor;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts a value to its canonical text, and parses the text that a server prints. */
public final class ValueText {
    private static final Pattern FORMULA = Pattern.compile("[\\t\\r\\n]|\\s*[=+@-]");
    private static final Pattern SIGNED_NUMBER = Pattern.compile("[+-]?[\\d.,]+(?:[eE][+-]?\\d+)?");

    private ValueText() {}

    public static String of(Object value) {
        if (value instanceof String text) {
            return text;
        } else if (value instanceof Number number) {
            return Numbers.toText(number);
        } else if (value instanceof Json json) {
            return json.text();
        } else if (value instanceof byte[] bytes) {
            return "\\x" + HexFormat.of().formatHex(bytes);
        } else if (value instanceof List || value instanceof Map) {
            return JsonText.of(value);
        }
        String temporal = Temporals.toText(value);
        return temporal != null ? temporal : value.toString();
    }

    /** Works like {@link #of}, but writes a timestamp as SQL does, with a space and a numeric offset. */
    public static String toSqlText(Object value) {
        String text = of(value);
        return value instanceof TemporalAccessor ? text.replace('T', ' ').replace("Z", "+00:00") : text;
    }

    /** Parses a value of a simple type as a server printed it. Text that cannot be parsed is returned unchanged. */
    public static Object parseServerText(String text, Kind kind) {
        Object value = null;
        if (kind.isNumber()) {
            Number number = Numbers.parse(text);
            value = number == null ? null : number(number, text, kind);
        } else if (kind.isTemporal()) {
            value = Temporals.parse(text);
        } else if (kind == Kind.BOOLEAN) {
            value = parseBoolean(text);
        }
        if (value instanceof OffsetDateTime zoned) {
            return zoned.withOffsetSameInstant(ZoneOffset.UTC);
        }
        return value == null ? text : value;
    }

    private static Number number(Number number, String text, Kind kind) {
        boolean finite = Numbers.isFinite(number);
        return switch (kind) {
            case REAL -> (Number) (finite ? Float.parseFloat(text) : number.floatValue());
            case DOUBLE -> (Number) (finite ? Double.parseDouble(text) : number.doubleValue());
            case DECIMAL -> finite ? Numbers.toDecimal(number) : number;
            default ->
                number instanceof BigDecimal big
                                && big.scale() == 0
                                && big.unscaledValue().bitLength() < Long.SIZE
                        ? (Number) big.longValue()
                        : number;
        };
    }

    public static @Nullable Boolean parseBoolean(String text) {
        return switch (Words.lower(text)) {
            case "true", "t", "yes", "y", "on", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si" -> true;
            case "false", "f", "no", "n", "off", "0", "falsch", "nein", "faux", "non", "falso" -> false;
            default -> null;
        };
    }

    /**
     * Returns the form in which values are compared as keys. Surrounding whitespace is removed, a number has the same
     * form whatever its type, and null becomes an empty string.
     */
    public static String asKey(@Nullable Object value) {
        return value == null
                ? ""
                : value instanceof Number number && Numbers.isFinite(number)
                        ? Numbers.toDecimal(number).stripTrailingZeros().toPlainString()
                        : of(value).strip();
    }

    /** Returns whether a spreadsheet would evaluate this CSV cell as a formula. */
    public static boolean looksLikeFormula(String text) {
        return FORMULA.matcher(text).lookingAt() && !SIGNED_NUMBER.matcher(text).matches();
    }

    /** Formats any value for a message, truncated if it is long. */
    public static String forMessage(@Nullable Object value) {
        return value == null
                ? "null"
                : value instanceof Number || value instanceof Boolean ? of(value) : Words.quoted(of(value));
    }
}
