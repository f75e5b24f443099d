package io.github.callpipe.internal.dialect.postgresql.text;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.Temporals;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import io.github.callpipe.internal.value.convert.ValueConverter;
import io.github.callpipe.io.Json;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

public final class PgLiterals implements LiteralRules {
    private static final int MAX_NAME_BYTES = 63;

    /** Maps each range type whose bounds the server would parse too leniently to the type of its bounds. */
    private static final Map<String, String> BOUND_TYPE_BY_RANGE = Map.of(
            "daterange",
            "date",
            "datemultirange",
            "date",
            "tsrange",
            "timestamp(6)",
            "tsmultirange",
            "timestamp(6)",
            "tstzrange",
            "timestamptz(6)",
            "tstzmultirange",
            "timestamptz(6)");

    /** Matches the dates and times that the common form of ISO 8601 cannot express, as the server prints them. */
    private static final Pattern BEYOND_ISO = Pattern.compile(
            "(?i)[+-]?infinity|24:00(:00)?([+-][\\d:]+)?|(\\d{4,7}-\\d\\d-\\d\\d[\\d :.+-]* BC|\\d{5,7}-\\d\\d-\\d\\d[\\d :.+-]*)");

    /** Matches the fraction of an interval's seconds. */
    private static final Pattern INTERVAL_FRACTION = Pattern.compile("(?i)\\.(\\d++)\\s*+(?:s|$|ago)");

    private static final Pattern ARRAY_BOUNDS_PREFIX = Pattern.compile("(\\[-?\\d+:-?\\d+]){1,6}=\\{");

    @Override
    public @Nullable Object parseLiteral(String text, Type type) {
        if (type.kind().isTemporal()) {
            return BEYOND_ISO.matcher(text).matches() ? text : null;
        }
        boolean array = type.kind() == Kind.ARRAY;
        if (array && ARRAY_BOUNDS_PREFIX.matcher(text).lookingAt()) {
            // The literal is sent unchanged, once its elements are known to fit.
            new ValueConverter(Type.TEXT, type, this).convert(text.substring(text.indexOf('=') + 1));
            return text;
        }
        if (!text.startsWith(array ? "{" : "(")) {
            return null;
        }
        PgLiteralScanner scanner = new PgLiteralScanner(text);
        List<?> members = array ? scanner.readArray(PgTextCodec.delimiter(type.element())) : scanner.readRecord();
        if (!scanner.atEnd()) {
            throw scanner.malformed();
        }
        if (!array && members.size() != type.attributes().size()) {
            throw BadValueException.unreadable(
                    text, "does not have one value for each of " + Field.names(type.attributes()));
        }
        return array ? members : PgTextCodec.toFieldMap(members.toArray(), type.attributes());
    }

    @Override
    public void checkValue(Object value, Type type) {
        String text = value instanceof Json json ? json.text() : value instanceof String own ? own : "";
        if (text.indexOf(0) >= 0) {
            throw BadValueException.of("the text holds a NUL character, which PostgreSQL cannot store");
        }
        String base = type.names().base();
        String ofBounds = BOUND_TYPE_BY_RANGE.get(base);
        if (ofBounds != null && !text.strip().equalsIgnoreCase("empty")) {
            ValueConverter bound = new ValueConverter(Type.TEXT, requireNonNull(TypeNameParser.parse(ofBounds)), this);
            for (String part : text.split("[\\[\\](){},\"]", -1)) {
                if (!part.isBlank()
                        && Temporals.parse(part.strip()) == null
                        && parseLiteral(part.strip(), Type.of(Kind.DATE, "")) == null) {
                    throw BadValueException.badTime(
                            part, "is not a date such as 2024-12-31, as the bounds of a range must be");
                }
                bound.convert(part);
            }
        }
        Matcher seconds = base.equals("interval") ? INTERVAL_FRACTION.matcher(text) : null;
        if (seconds != null && seconds.find()) {
            Temporals.checkFraction(seconds.group(1), text, type);
        }
        // The server silently truncates or pads values of these types.
        int most = base.equals("name") ? MAX_NAME_BYTES : base.equals("char") ? 1 : 0;
        if (most > 0 && text.getBytes(StandardCharsets.UTF_8).length > most) {
            throw BadValueException.tooLong(text, "is longer than " + Words.count(most, "byte"));
        }
        if (base.equals("bit") && type.size() > text.length()) {
            throw BadValueException.outOfRange(text, "does not have " + Words.count(type.size(), "bit"));
        }
    }
}
