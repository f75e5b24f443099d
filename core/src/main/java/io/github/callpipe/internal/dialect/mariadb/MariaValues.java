package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.JdbcCell;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.ValueText;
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
    static final String NO_ROW_LIMIT = " LIMIT 18446744073709551615";

    private static final Pattern UNDECODABLE_DATE_MESSAGE = Pattern.compile("value '([\\d: .-]+)' cannot be decoded");

    private final Map<String, Type> columnTypes = new HashMap<>();

    static JdbcResultReader resultSets(TrackedConnection link) {
        return new JdbcResultReader(link, new MariaValues(), () -> MariaErrors.clearMoreResultsFlag(link.connection()));
    }

    /** Encodes an argument as text, which the SQL from {@link #decodeArgumentSql} converts back on the server. */
    static String encodeAsText(Object value) {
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
        return ValueText.toSqlText(value);
    }

    /**
     * Checks the character set of results after a routine has sent rows. The driver reads the rows as UTF-8, and is not
     * always told that the routine chose another character set.
     */
    static void checkResultsWereUtf8(TrackedConnection link) throws SQLException {
        String charset = String.valueOf(link.queryString("SELECT @@character_set_results"));
        if (!charset.startsWith("utf8")) {
            link.execute("SET character_set_results = utf8mb4");
            throw BadValueException.of(
                    "the routine set character_set_results to " + charset + ", in which its rows cannot be read");
        }
    }

    /** Returns the SQL for an argument of this type, given the SQL for its text. */
    static String decodeArgumentSql(Type type, String text) {
        if (type.kind() == Kind.BINARY) {
            return "UNHEX(" + text + ")";
        }
        return type.names().base().equals("bit") || type.names().base().equals("year")
                ? "CAST(" + text + " AS UNSIGNED)"
                : text;
    }

    /** Returns the SQL for a value's exact text, which {@link #read(String, Type)} converts back. */
    static String exactTextSql(Type type, String value) {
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
            case JSON -> readJson(text);
            case TIME -> readTime(text);
            default -> ValueText.parseServerText(text, type.kind());
        };
    }

    /** The server does not validate what a routine puts in a JSON variable, so invalid JSON is returned as text. */
    private static Object readJson(String text) {
        try {
            return JsonText.validate(text);
        } catch (BadValueException e) {
            return text;
        }
    }

    /** Strips the trailing zeros of a fraction, because the driver pads it differently from the server. */
    private static Object readTime(String text) {
        return ValueText.parseServerText(text.contains(".") ? text.replaceFirst("\\.?0*$", "") : text, Kind.TIME);
    }

    @Override
    public Type columnType(ResultSetMetaData columns, int index) throws SQLException {
        return columnTypes.computeIfAbsent(Words.lower(columns.getColumnTypeName(index)), name -> {
            Type type = MariaTypes.parseOrOther(name, null);
            return type.sized(type.names().base().equals("bit") ? Long.SIZE : type.size(), Type.OPEN);
        });
    }

    @Override
    public @Nullable Object read(JdbcCell jdbcCell, Type type) throws SQLException {
        if (type.kind() == Kind.BINARY || type.names().base().equals("bit")) {
            byte[] bytes = jdbcCell.as(byte[].class);
            return bytes == null || type.kind() == Kind.BINARY
                    ? bytes
                    : ValueText.parseServerText(new BigInteger(1, bytes).toString(), Kind.INTEGER);
        }
        try {
            // When a timestamp is read as text, the driver shifts it out of a gap in the JVM's time zone. When it is
            // read as an object, a zero date becomes null.
            Object timestamp = type.kind() == Kind.TIMESTAMP ? jdbcCell.as(LocalDateTime.class) : null;
            return timestamp != null ? timestamp : read(jdbcCell.string(), type);
        } catch (SQLException e) {
            // A date with a zero month or day is available only in the driver's error message.
            Matcher undecoded = UNDECODABLE_DATE_MESSAGE.matcher(String.valueOf(e.getMessage()));
            if (!type.kind().isTemporal() || !undecoded.find()) {
                throw e;
            }
            return undecoded.group(1);
        }
    }
}
