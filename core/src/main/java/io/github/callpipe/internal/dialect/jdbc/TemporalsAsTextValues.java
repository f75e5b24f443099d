package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.value.ValueText;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.temporal.TemporalAccessor;
import org.jspecify.annotations.Nullable;

/** Sends and reads dates and times as text, for drivers that do not support java.time or that shift its values. */
public class TemporalsAsTextValues extends JdbcValues {
    @Override
    protected Object toDriverValue(Object value, Type type, Connection connection) throws SQLException {
        return value instanceof TemporalAccessor
                ? ValueText.toSqlText(value)
                : super.toDriverValue(value, type, connection);
    }

    @Override
    public @Nullable Object read(JdbcCell jdbcCell, Type type) throws SQLException {
        if (!type.kind().isTemporal()) {
            return super.read(jdbcCell, type);
        }
        String text = jdbcCell.string();
        return text == null ? null : ValueText.parseServerText(text, type.kind());
    }
}
