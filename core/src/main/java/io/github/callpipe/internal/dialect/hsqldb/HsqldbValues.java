package io.github.callpipe.internal.dialect.hsqldb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.jdbc.Cell;
import io.github.callpipe.internal.dialect.jdbc.JdbcValues;
import io.github.callpipe.internal.value.Kind;
import io.github.callpipe.internal.value.Type;
import io.github.callpipe.internal.value.TypeNames;
import io.github.callpipe.internal.value.ValueText;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.temporal.TemporalAccessor;
import org.jspecify.annotations.Nullable;

/** Dates and times travel as text: the driver shifts java.time values from before 1582, and those in a gap of the JVM's zone. */
final class HsqldbValues extends JdbcValues {
    private static final String FROM_CATALOG = "catalog";
    private static final int DEFAULT_SECOND_DIGITS = 6;

    /** A type as the catalog writes it. */
    static Type declared(String sql) {
        String name = Words.lower(sql);
        Type type = requireNonNullElse(
                TypeNames.parse(name.replaceFirst("^([bc]lob)\\(.*\\)", "$1")), Type.of(Kind.OTHER, name));
        return withDigits(type).named(name, sql).detailed(FROM_CATALOG);
    }

    private static Type withDigits(Type type) {
        if (type.kind() == Kind.ARRAY) {
            return Type.array(type.name(), withDigits(type.element()));
        }
        boolean open = type.kind().isTemporal() && type.scale() == Type.OPEN;
        return open ? type.sized(Type.OPEN, type.kind().isTime() ? 0 : DEFAULT_SECOND_DIGITS) : type;
    }

    static boolean isFromCatalog(Type type) {
        return type.detail().equals(FROM_CATALOG);
    }

    @Override
    public int code(Type type) {
        return super.code(type.detailed(""));
    }

    @Override
    protected Object forDriver(Object value, Type type, Connection connection) throws SQLException {

        if (type.kind() == Kind.ARRAY && type.element().kind().isTemporal()) {
            return super.forDriver(value, Type.array("", Type.of(Kind.TEXT, "varchar")), connection);
        }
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
