package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.ValueText;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.temporal.TemporalAccessor;
import org.jspecify.annotations.Nullable;

/** Sends and reads dates and times as text, for drivers that do not support java.time or that shift its values. */
public class TextTimes extends JdbcValues {
    @Override
    protected Object forDriver(Object value, Type type, Connection connection) throws SQLException {
        return value instanceof TemporalAccessor ? ValueText.sql(value) : super.forDriver(value, type, connection);
    }

    @Override
    public @Nullable Object read(Cell cell, Type type) throws SQLException {
        if (!type.kind().isTemporal()) {
            return super.read(cell, type);
        }
        String text = cell.string();
        return text == null ? null : ValueText.read(text, type.kind());
    }
}
