package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.jdbc.DriverCalls;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.io.Json;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Table-valued parameters, and the driver's own type codes. */
final class SqlServerValues extends JdbcValues {
    /** From microsoft.sql.Types. */
    private static final int DATETIMEOFFSET = -155;

    /** The driver cuts an OUT value to this length, unless it is registered as a long one. */
    private static final int SHORT = 4000;

    @Override
    public Type column(ResultSetMetaData columns, int index) throws SQLException {
        return columns.getColumnType(index) == DATETIMEOFFSET
                ? Type.of(Kind.TIMESTAMP_WITH_ZONE, "datetimeoffset")
                : super.column(columns, index);
    }

    @Override
    public int code(Type type) {
        boolean isLong = type.size() == Type.OPEN || type.size() > SHORT;
        return switch (type.kind()) {
            case BOOLEAN -> Types.BIT;
            case TEXT, JSON -> isLong ? Types.LONGNVARCHAR : Types.NVARCHAR;
            case OTHER -> Types.NVARCHAR;
            case BINARY -> isLong ? Types.LONGVARBINARY : Types.VARBINARY;
            case TIMESTAMP_WITH_ZONE -> DATETIMEOFFSET;
            default -> super.code(type);
        };
    }

    @Override
    public void bind(PreparedStatement statement, int index, @Nullable Object value, Type type) throws SQLException {
        if (type.kind() != Kind.ARRAY) {
            super.bind(statement, index, value, type);
            return;
        }
        Class<?> table = DriverCalls.type(statement.getConnection(), "com.microsoft.sqlserver.jdbc.SQLServerDataTable");
        Class<?> own =
                DriverCalls.type(statement.getConnection(), "com.microsoft.sqlserver.jdbc.ISQLServerPreparedStatement");
        DriverCalls.call(
                statement.unwrap(own),
                own,
                "setStructured",
                List.of(int.class, String.class, table),
                index,
                type.sql(),
                table(table, value instanceof List<?> rows ? rows : List.of(), type.attributes()));
    }

    /** Such a parameter cannot be null, only empty. Dates and times go as text, as the driver would send them. */
    Object table(Class<?> sort, List<?> rows, List<Field> columns) throws SQLException {
        Object table = DriverCalls.make(sort);
        for (Field column : columns) {
            int code = column.type().kind().isTemporal() ? Types.NVARCHAR : code(column.type());
            DriverCalls.call(table, sort, "addColumnMetadata", List.of(String.class, int.class), column.name(), code);
        }
        for (Object row : rows) {
            Object[] cells = columns.stream()
                    .map(column -> row instanceof Map<?, ?> given ? given.get(column.name()) : null)
                    .map(cell -> cell instanceof TemporalAccessor || cell instanceof Json ? ValueText.of(cell) : cell)
                    .toArray();
            DriverCalls.call(table, sort, "addRow", List.of(Object[].class), (Object) cells);
        }
        return table;
    }
}
