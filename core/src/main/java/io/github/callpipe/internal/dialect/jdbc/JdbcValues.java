package io.github.callpipe.internal.dialect.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.JavaValues;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.Json;
import java.sql.Array;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Maps types, and binds and reads values, as JDBC 4.2 specifies. A dialect overrides the parts in which its driver
 * deviates.
 */
public class JdbcValues {
    /** @param precision the precision, or 0 if the driver reports none */
    static Type fromJdbcType(int code, @Nullable String typeName, int precision, int scale) {
        String name = Words.lower(requireNonNullElse(typeName, "unknown"));
        int size = precision > 0 ? precision : Type.OPEN;
        Type type = switch (code) {
            case Types.BOOLEAN -> Type.BOOLEAN;
            case Types.BIT -> precision > 1 ? Type.of(Kind.OTHER, "") : Type.BOOLEAN;
            // The type code does not say whether the integer is signed, so the range check is left to the database.
            case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT -> Type.of(Kind.INTEGER, "");
            case Types.NUMERIC, Types.DECIMAL ->
                Type.of(Kind.DECIMAL, "").sized(size, precision > 0 && scale >= 0 ? scale : Type.OPEN);
            case Types.REAL -> Type.of(Kind.REAL, "");
            case Types.FLOAT, Types.DOUBLE -> Type.of(Kind.DOUBLE, "");
            case Types.CHAR,
                    Types.VARCHAR,
                    Types.LONGVARCHAR,
                    Types.NCHAR,
                    Types.NVARCHAR,
                    Types.LONGNVARCHAR,
                    Types.CLOB,
                    Types.NCLOB -> Type.TEXT.sized(size, Type.OPEN);
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB ->
                Type.of(Kind.BINARY, "").sized(size, Type.OPEN);
            case Types.DATE -> Type.of(Kind.DATE, "");
            case Types.TIME -> Type.of(Kind.TIME, "");
            case Types.TIME_WITH_TIMEZONE -> Type.of(Kind.TIME_WITH_ZONE, "");
            case Types.TIMESTAMP -> Type.of(Kind.TIMESTAMP, "");
            case Types.TIMESTAMP_WITH_TIMEZONE -> Type.of(Kind.TIMESTAMP_WITH_ZONE, "");
            case Types.REF_CURSOR -> Type.of(Kind.CURSOR, "");
            case Types.ARRAY -> Type.array("", Type.ANY);
            default -> Type.of(Kind.OTHER, "");
        };
        return SqlTypes.withJdbcType(type.named(name, name), code);
    }

    public Type columnType(ResultSetMetaData columns, int index) throws SQLException {
        return fromJdbcType(
                columns.getColumnType(index),
                columns.getColumnTypeName(index),
                columns.getPrecision(index),
                columns.getScale(index));
    }

    /** Returns the name of the table column that a result column comes from. */
    protected @Nullable String sourceColumnName(ResultSetMetaData columns, int index) throws SQLException {
        return columns.getColumnName(index);
    }

    /**
     * Returns the type's constant from {@link Types}, or the code that the driver reported for the type if there is
     * one.
     */
    public int jdbcTypeCode(Type type) {
        if (type.names().jdbc() != null) {
            return type.names().jdbc();
        }
        return switch (type.kind()) {
            case BOOLEAN -> Types.BOOLEAN;
            case INTEGER -> type.size() <= Integer.SIZE ? Types.INTEGER : Types.BIGINT;
            case DECIMAL -> Types.DECIMAL;
            case REAL -> Types.REAL;
            case DOUBLE -> Types.DOUBLE;
            case BINARY -> Types.VARBINARY;
            case DATE -> Types.DATE;
            case TIME -> Types.TIME;
            case TIME_WITH_ZONE -> Types.TIME_WITH_TIMEZONE;
            case TIMESTAMP, DATE_OR_TIMESTAMP -> Types.TIMESTAMP;
            case TIMESTAMP_WITH_ZONE -> Types.TIMESTAMP_WITH_TIMEZONE;
            case ARRAY -> Types.ARRAY;
            case CURSOR -> Types.REF_CURSOR;
            default -> Types.VARCHAR;
        };
    }

    public void registerOutParameter(CallableStatement call, int index, Type type) throws SQLException {
        if (type.kind() == Kind.DECIMAL && type.scale() >= 0) {
            call.registerOutParameter(index, jdbcTypeCode(type), type.scale());
        } else {
            call.registerOutParameter(index, jdbcTypeCode(type));
        }
    }

    public void bind(PreparedStatement statement, int index, @Nullable Object value, Type type) throws SQLException {
        if (value == null) {
            statement.setNull(index, jdbcTypeCode(type));
        } else {
            statement.setObject(index, toDriverValue(value, type, statement.getConnection()));
        }
    }

    /** Frees whatever was created on the server for a statement's arguments. It is called after the statement. */
    public void freeTemporaryValues() {}

    protected Object toDriverValue(Object value, Type type, Connection connection) throws SQLException {
        if (value instanceof List<?> items && type.kind() == Kind.ARRAY) {
            @Nullable Object[] elements = items.toArray();
            for (int i = 0; i < elements.length; i++) {
                Object element = elements[i];
                elements[i] = element == null ? null : toDriverValue(element, type.element(), connection);
            }
            Type element = type.element().kind() == Kind.ANY ? Type.of(Kind.TEXT, "varchar") : type.element();
            return connection.createArrayOf(
                    element.name().replaceAll("\\(.*?\\)", "").toUpperCase(Locale.ROOT), elements);
        }
        return value instanceof Json || value instanceof Map || value instanceof List ? ValueText.of(value) : value;
    }

    public @Nullable Object read(JdbcCell jdbcCell, Type type) throws SQLException {
        Class<?> temporal = switch (type.kind()) {
            case DATE -> LocalDate.class;
            case TIME -> LocalTime.class;
            case TIME_WITH_ZONE -> OffsetTime.class;
            case TIMESTAMP, DATE_OR_TIMESTAMP -> LocalDateTime.class;
            case TIMESTAMP_WITH_ZONE -> OffsetDateTime.class;
            default -> null;
        };
        // The java.time classes are requested, because the java.sql classes convert through the JVM's time zone.
        Object value = temporal != null ? jdbcCell.as(temporal) : jdbcCell.object();
        if (value instanceof Array array) {
            return readArrayElements(array, type.kind() == Kind.ARRAY ? type.element() : Type.ANY);
        } else if (value != null && type.kind() == Kind.OTHER && !(value instanceof Clob) && !(value instanceof Blob)) {
            return jdbcCell.string();
        } else if (value != null && type.kind() == Kind.JSON) {
            return JsonText.validate(String.valueOf(jdbcCell.string()));
        }
        return fromDriverValue(value, type);
    }

    /** Converts an object that the driver returned to one of Callpipe's value classes. */
    protected @Nullable Object fromDriverValue(@Nullable Object value, Type type) throws SQLException {
        if (value instanceof Clob clob) {
            return clob.length() == 0 ? "" : clob.getSubString(1, Math.toIntExact(clob.length()));
        } else if (value instanceof Blob blob) {
            return blob.length() == 0 ? new byte[0] : blob.getBytes(1, Math.toIntExact(blob.length()));
        } else if (value instanceof OffsetDateTime zoned) {
            return zoned.withOffsetSameInstant(ZoneOffset.UTC);
        }
        return JavaValues.normalize(value);
    }

    protected List<@Nullable Object> readArrayElements(Array array, Type declared) throws SQLException {
        try (ResultSet rows = array.getResultSet()) {
            Type element = declared.kind() == Kind.ANY ? columnType(rows.getMetaData(), 2) : declared;
            List<@Nullable Object> items = new ArrayList<>();
            while (rows.next()) {
                items.add(read(JdbcCell.of(rows, 2), element));
            }
            return items;
        }
    }
}
