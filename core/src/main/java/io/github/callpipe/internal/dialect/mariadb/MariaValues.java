package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.Cell;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts values to and from the server, avoiding the ways in which the server and its driver would alter them. */
final class MariaValues extends JdbcValues {
    /**
     * The server sends a result without waiting for fetch requests, so a larger fetch size would save no round trip.
     */
    static final int FETCH_ROWS = 1;

    /** Callpipe appends this to its own queries, which sql_select_limit would otherwise truncate. */
    static final String ALL_ROWS = " LIMIT 18446744073709551615";

    private static final Pattern UNDECODED = Pattern.compile("value '([\\d: .-]+)' cannot be decoded");

    private final Map<String, Type> columnTypes = new HashMap<>();

    static ResultSets resultSets(Link link) {
        return new ResultSets(link, new MariaValues(), () -> MariaErrors.expectNoMore(link.connection()));
    }

    /** Encodes an argument as text, which the SQL from {@link #argument} converts back on the server. */
    static String text(Object value) {
        if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        } else if (value instanceof Float single) {
            // The server parses a double first, and the shortest decimal form of the largest float is then beyond the
            // range of FLOAT.
            return Double.toString(single.doubleValue());
        } else if (value instanceof BigDecimal exact) {
            return exact.stripTrailingZeros().toPlainString();
        } else if (value instanceof Boolean truth) {
            return truth ? "1" : "0";
        }
        return ValueText.sql(value);
    }

    /**
     * Checks the character set of results after a routine has sent rows. The driver reads the rows as UTF-8, and is not
     * always told that the routine chose another character set.
     */
    static void checkResultsWereUtf8(Link link) throws SQLException {
        String charset = String.valueOf(link.text("SELECT @@character_set_results"));
        if (!charset.startsWith("utf8")) {
            link.execute("SET character_set_results = utf8mb4");
            throw BadValue.of(
                    "the routine set character_set_results to " + charset + ", in which its rows cannot be read");
        }
    }

    /** Returns the SQL for an argument of this type, given the SQL for its text. */
    static String argument(Type type, String text) {
        if (type.kind() == Kind.BINARY) {
            return "UNHEX(" + text + ")";
        }
        return type.names().base().equals("bit") || type.names().base().equals("year")
                ? "CAST(" + text + " AS UNSIGNED)"
                : text;
    }

    /** Returns the SQL for a value's exact text, which {@link #read(String, Type)} converts back. */
    static String exactText(Type type, String value) {
        String exact = type.kind() == Kind.BINARY
                ? "HEX(" + value + ")"
                : type.kind() == Kind.REAL
                        ? "(" + value + " + 0E0)"
                        : type.names().base().equals("bit") ? "CAST(" + value + " AS UNSIGNED)" : value;
        return "CONVERT(" + exact + " USING utf8mb4)";
    }

    static @Nullable Object read(@Nullable String text, Type type) {
        if (text == null) {
            return null;
        }
        return switch (type.kind()) {
            case BINARY -> HexFormat.of().parseHex(text);
            case JSON -> json(text);
            case TIME -> time(text);
            default -> ValueText.read(text, type.kind());
        };
    }

    /** The server does not validate what a routine puts in a JSON variable, so invalid JSON is returned as text. */
    private static Object json(String text) {
        try {
            return JsonText.checked(text);
        } catch (BadValue e) {
            return text;
        }
    }

    /** Strips the trailing zeros of a fraction, because the driver pads it differently from the server. */
    private static Object time(String text) {
        return ValueText.read(text.contains(".") ? text.replaceFirst("\\.?0*$", "") : text, Kind.TIME);
    }

    @Override
    public Type column(ResultSetMetaData columns, int index) throws SQLException {
        return columnTypes.computeIfAbsent(Words.lower(columns.getColumnTypeName(index)), name -> {
            Type type = MariaTypes.parseOrOther(name, null);
            return type.sized(type.names().base().equals("bit") ? Long.SIZE : type.size(), Type.OPEN);
        });
    }

    @Override
    public @Nullable Object read(Cell cell, Type type) throws SQLException {
        if (type.kind() == Kind.BINARY || type.names().base().equals("bit")) {
            byte[] bytes = cell.as(byte[].class);
            return bytes == null || type.kind() == Kind.BINARY
                    ? bytes
                    : ValueText.read(new BigInteger(1, bytes).toString(), Kind.INTEGER);
        }
        try {
            // When a timestamp is read as text, the driver shifts it out of a gap in the JVM's time zone. When it is
            // read as an object, a zero date becomes null.
            Object timestamp = type.kind() == Kind.TIMESTAMP ? cell.as(LocalDateTime.class) : null;
            return timestamp != null ? timestamp : read(cell.string(), type);
        } catch (SQLException e) {
            // A date with a zero month or day is available only in the driver's error message.
            Matcher undecoded = UNDECODED.matcher(String.valueOf(e.getMessage()));
            if (!type.kind().isTemporal() || !undecoded.find()) {
                throw e;
            }
            return undecoded.group(1);
        }
    }
}
