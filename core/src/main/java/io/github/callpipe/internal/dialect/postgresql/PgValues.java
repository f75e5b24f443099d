package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.ReflectiveCalls;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.JdbcCell;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import io.github.callpipe.internal.dialect.postgresql.text.PgTextCodec;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the columns of an unprepared statement, which the driver returns as the server's text. */
final class PgValues extends JdbcValues {
    private final PgTypes types;
    private final Map<String, Type> byName = new HashMap<>();

    PgValues(TrackedConnection link) {
        this.types = new PgTypes(link);
    }

    @Override
    public Type columnType(ResultSetMetaData columns, int index) throws SQLException {
        String name = columns.getColumnTypeName(index);
        Type type = byName.get(name);
        if (type == null) {
            type = types.ofColumn(name);
            byName.put(name, type);
        }
        return type;
    }

    @Override
    protected @Nullable String sourceColumnName(ResultSetMetaData columns, int index) {
        return (String) ReflectiveCalls.call(columns, "getBaseColumnName", index);
    }

    @Override
    public @Nullable Object read(JdbcCell jdbcCell, Type type) throws SQLException {
        return PgTextCodec.read(jdbcCell.string(), type);
    }
}
