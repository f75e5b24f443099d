package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.JdbcCell;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import io.github.callpipe.internal.value.ValueText;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Types;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Maps the SQL Server driver's own type codes, and binds table-valued parameters. */
final class SqlServerValues extends JdbcValues {
    /** This type code comes from microsoft.sql.Types. */
    private static final int DATETIMEOFFSET = -155;

    /** The driver truncates an OUT value to this length, unless the parameter is registered with a long type. */
    private static final int MAX_SHORT_LENGTH = 4000;

    private final Map<String, SqlServerTableParameter> tables = new HashMap<>();

    /** @param parameters the parameters that will be bound */
    SqlServerValues(TrackedConnection link, List<Parameter> parameters) throws SQLException {
        for (Parameter parameter : parameters) {
            String type = parameter.type().sql();
            if (parameter.type().kind() == Kind.ARRAY) {
                List<SqlServerCatalog.SqlServerColumn> columns =
                        link.cachedForJob(List.of("table type", type), () -> new SqlServerCatalog(link).columns(type));
                tables.put(type, new SqlServerTableParameter(type, columns));
            }
        }
    }

    @Override
    public Type columnType(ResultSetMetaData columns, int index) throws SQLException {
        return columns.getColumnType(index) == DATETIMEOFFSET
                ? Type.of(Kind.TIMESTAMP_WITH_ZONE, "datetimeoffset")
                : super.columnType(columns, index);
    }

    @Override
    public int jdbcTypeCode(Type type) {
        boolean isLong = type.size() == Type.OPEN || type.size() > MAX_SHORT_LENGTH;
        return switch (type.kind()) {
            case BOOLEAN -> Types.BIT;
            case TEXT, JSON -> isLong ? Types.LONGNVARCHAR : Types.NVARCHAR;
            // The server converts text to xml implicitly, but not xml back to text.
            case OTHER -> type.name().equals("xml") ? Types.SQLXML : Types.NVARCHAR;
            case BINARY -> isLong ? Types.LONGVARBINARY : Types.VARBINARY;
            case TIMESTAMP_WITH_ZONE -> DATETIMEOFFSET;
            default -> super.jdbcTypeCode(type);
        };
    }

    /** A list is sent as text, because the driver would look for an array type, and SQL Server has none. */
    @Override
    protected Object toDriverValue(Object value, Type type, Connection connection) throws SQLException {
        return value instanceof List ? ValueText.of(value) : super.toDriverValue(value, type, connection);
    }

    @Override
    public void bind(PreparedStatement statement, int index, @Nullable Object value, Type type) throws SQLException {
        SqlServerTableParameter table = tables.get(type.sql());
        int code = jdbcTypeCode(type);
        if (table != null) {
            // A table-valued parameter cannot be null, only empty.
            table.bind(statement, index, value instanceof List<?> rows ? rows : List.of());
        } else if (value != null && code == Types.SQLXML) {
            SQLXML xml = statement.getConnection().createSQLXML();
            xml.setString(ValueText.of(value));
            statement.setSQLXML(index, xml);
        } else if (value != null && (code == Types.LONGNVARCHAR || code == Types.LONGVARBINARY)) {
            // Without the type code, the driver declares a short variable for a short value, whichever type was
            // registered.
            statement.setObject(index, toDriverValue(value, type, statement.getConnection()), code);
        } else {
            super.bind(statement, index, value, type);
        }
    }

    /** The driver returns xml as a stream, which can be read only once. */
    @Override
    public @Nullable Object read(JdbcCell jdbcCell, Type type) throws SQLException {
        if (jdbcTypeCode(type) != Types.SQLXML) {
            return super.read(jdbcCell, type);
        }
        Object value = jdbcCell.object();
        return value instanceof SQLXML xml ? xml.getString() : value;
    }
}
