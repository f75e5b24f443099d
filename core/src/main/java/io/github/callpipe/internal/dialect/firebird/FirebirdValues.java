package io.github.callpipe.internal.dialect.firebird;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import org.jspecify.annotations.Nullable;

/** Reads Firebird's FLOAT as a float. The type has 32 bits, but the driver returns it as a double. */
final class FirebirdValues extends JdbcValues {
    @Override
    public Type columnType(ResultSetMetaData columns, int index) throws SQLException {
        return columns.getColumnType(index) == Types.FLOAT
                ? Type.of(Kind.REAL, "real")
                : super.columnType(columns, index);
    }

    @Override
    protected @Nullable Object fromDriverValue(@Nullable Object value, Type type) throws SQLException {
        return value instanceof Double wide && type.kind() == Kind.REAL
                ? (Object) wide.floatValue()
                : super.fromDriverValue(value, type);
    }
}
