package io.github.callpipe.internal.dialect.hsqldb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.jdbc.TextTimes;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.value.TypeNames;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Sends and reads dates and times as text, because the driver shifts java.time values from before 1582, and values that
 * fall in a gap of the JVM's time zone.
 */
final class HsqldbValues extends TextTimes {

    private static final int DEFAULT_SECOND_DIGITS = 6;

    /** Parses a type as the catalog writes it. */
    static Type declared(String sql) {
        String name = Words.lower(sql);
        Type type = requireNonNullElse(
                TypeNames.parse(name.replaceFirst("^([bc]lob)\\(.*\\)", "$1")), Type.of(Kind.OTHER, name));
        Matcher lob = Pattern.compile("[bc]lob\\((\\d{1,9})([kmg]?)\\)").matcher(name);
        if (lob.matches()) {
            long size = Long.parseLong(lob.group(1))
                    << (10 * (lob.group(2).isEmpty() ? 0 : 1 + "kmg".indexOf(lob.group(2))));
            type = size <= Integer.MAX_VALUE ? type.sized((int) size, Type.OPEN) : type;
        }
        return withDigits(type).named(name, sql);
    }

    private static Type withDigits(Type type) {
        if (type.kind() == Kind.ARRAY) {
            return Type.array(type.name(), withDigits(type.element()));
        }
        boolean open = type.kind().isTemporal() && type.scale() == Type.OPEN;
        return open ? type.sized(Type.OPEN, type.kind().isTime() ? 0 : DEFAULT_SECOND_DIGITS) : type;
    }

    @Override
    public int code(Type type) {
        return super.code(SqlTypes.forJdbc(type, null));
    }

    @Override
    protected Object forDriver(Object value, Type type, Connection connection) throws SQLException {

        if (type.kind() == Kind.ARRAY && type.element().kind().isTemporal()) {
            return super.forDriver(value, Type.array("", Type.of(Kind.TEXT, "varchar")), connection);
        }
        return super.forDriver(value, type, connection);
    }
}
