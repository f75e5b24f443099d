package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.jdbc.Cell;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the columns of an unprepared statement, which the driver returns as the server's text. */
final class PgValues extends JdbcValues {
    private final PgTypes types;
    private final Map<String, Type> byName = new HashMap<>();

    PgValues(Link link) {
        this.types = new PgTypes(link);
    }

    @Override
    public Type column(ResultSetMetaData columns, int index) throws SQLException {
        String name = columns.getColumnTypeName(index);
        Type type = byName.get(name);
        if (type == null) {
            type = types.ofColumn(name);
            byName.put(name, type);
        }
        return type;
    }

    @Override
    protected @Nullable String origin(ResultSetMetaData columns, int index) {
        return (String) Reflected.call(columns, "getBaseColumnName", index);
    }

    @Override
    public @Nullable Object read(Cell cell, Type type) throws SQLException {
        return PgText.read(cell.string(), type);
    }
}
