package io.github.callpipe.internal.value;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on types that Callpipe needs internally, and that do not belong in the public API. */
public final class SqlTypes {
    private SqlTypes() {}

    /** Copies a type with new properties. A property is ignored if the type's record has no component for it. */
    public static Type copy(Type type, Type.Names names, int size, int scale, boolean unsigned) {
        if (type instanceof Type.Whole) {
            return new Type.Whole(names, size, unsigned);
        } else if (type instanceof Type.Fractional) {
            return new Type.Fractional(names, type.kind(), size, scale, unsigned);
        } else if (type instanceof Type.Money money) {
            return new Type.Money(names, scale, money.point());
        } else if (type instanceof Type.Characters) {
            return new Type.Characters(names, size);
        } else if (type instanceof Type.Bytes) {
            return new Type.Bytes(names, size);
        } else if (type instanceof Type.DateOrTime) {
            return new Type.DateOrTime(names, type.kind(), scale);
        } else if (type instanceof Type.ArrayOf) {
            return new Type.ArrayOf(names, type.element());
        } else if (type instanceof Type.Composite composite) {
            return new Type.Composite(names, composite.attributes(), composite.bare());
        } else if (type instanceof Type.Verbatim verbatim) {
            return new Type.Verbatim(names, size, scale, verbatim.delimiter());
        }
        return type instanceof Type.Hidden ? new Type.Hidden(names) : new Type.Simple(names, type.kind());
    }

    public static Type asUnsigned(Type type) {
        return copy(type, type.names(), type.size(), type.scale(), true);
    }

    public static Type withBaseName(Type type, String base) {
        return copy(
                type,
                new Type.Names(type.name(), type.sql(), base, type.names().jdbc()),
                type.size(),
                type.scale(),
                type.unsigned());
    }

    public static Type withJdbcType(Type type, @Nullable Integer code) {
        return copy(
                type,
                new Type.Names(type.name(), type.sql(), type.names().base(), code),
                type.size(),
                type.scale(),
                type.unsigned());
    }

    /** Returns the row type of a routine that declares its own columns. */
    public static Type anonymousRowType(List<Field> columns, boolean bare) {
        String shown = columns.stream()
                .map(column -> column.name() + " " + column.type().name())
                .collect(joining(", ", "(", ")"));
        return new Type.Composite(new Type.Names(shown, "", "", null), columns, bare);
    }

    /** Returns whether the type is a cursor or an array of cursors, and so yields result sets instead of a value. */
    public static boolean isCursorOrCursorArray(Type type) {
        return type.kind() == Kind.CURSOR || (type.kind() == Kind.ARRAY && isCursorOrCursorArray(type.element()));
    }

    /** Returns whether the type contains a cursor at any depth. */
    public static boolean containsCursor(Type type) {
        return isCursorOrCursorArray(type) || type.attributes().stream().anyMatch(part -> containsCursor(part.type()));
    }
}
