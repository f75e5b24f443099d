package io.github.callpipe.internal.dialect.hsqldb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.jdbc.TemporalsAsTextValues;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.convert.TypeNameParser;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Sends and reads dates and times as text, because the driver shifts java.time values from before 1582, and values that
 * fall in a gap of the JVM's time zone.
 */
final class HsqldbValues extends TemporalsAsTextValues {

    private static final int DEFAULT_SECOND_DIGITS = 6;

    /** Parses a type as the catalog writes it. */
    static Type parseDeclaredType(String sql) {
        String name = Words.lower(sql);
        Type type = requireNonNullElse(
                TypeNameParser.parse(name.replaceFirst("^([bc]lob)\\(.*\\)", "$1")), Type.of(Kind.OTHER, name));
        Matcher lob = Pattern.compile("[bc]lob\\((\\d{1,9})([kmg]?)\\)").matcher(name);
        if (lob.matches()) {
            long size = Long.parseLong(lob.group(1))
                    << (10 * (lob.group(2).isEmpty() ? 0 : 1 + "kmg".indexOf(lob.group(2))));
            type = size <= Integer.MAX_VALUE ? type.sized((int) size, Type.OPEN) : type;
        }
        return withDefaultSecondDigits(type).named(name, sql);
    }

    private static Type withDefaultSecondDigits(Type type) {
        if (type.kind() == Kind.ARRAY) {
            return Type.array(type.name(), withDefaultSecondDigits(type.element()));
        }
        boolean open = type.kind().isTemporal() && type.scale() == Type.OPEN;
        return open ? type.sized(Type.OPEN, type.kind().isTime() ? 0 : DEFAULT_SECOND_DIGITS) : type;
    }

    @Override
    public int jdbcTypeCode(Type type) {
        return super.jdbcTypeCode(SqlTypes.withJdbcType(type, null));
    }

    @Override
    protected Object toDriverValue(Object value, Type type, Connection connection) throws SQLException {

        if (type.kind() == Kind.ARRAY && type.element().kind().isTemporal()) {
            return super.toDriverValue(value, Type.array("", Type.of(Kind.TEXT, "varchar")), connection);
        }
        return super.toDriverValue(value, type, connection);
    }
}
