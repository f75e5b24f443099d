package io.github.callpipe.internal.plan.loop;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.math.BigDecimal;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the server may pass a value from one step to the next by itself. The server parses the value's text as
 * the target type, whereas Callpipe would have converted the value. This is allowed only when both produce the same
 * result.
 */
final class ServerCastRules {
    private static final Set<Kind> SIMPLE_ELEMENT_KINDS = Set.of(Kind.INTEGER, Kind.DECIMAL, Kind.TEXT);

    private ServerCastRules() {}

    /** Returns whether the server's cast and Callpipe's conversion agree for the usual values of the source type. */
    static boolean canCastOnServer(Type from, Type to) {
        Kind source = from.kind();
        Kind target = to.kind();
        if (from instanceof Type.Money != to instanceof Type.Money || source == Kind.ANY || target == Kind.ANY) {
            return false;
        } else if (source == Kind.ARRAY || source == Kind.COMPOSITE) {
            return source == target
                    && (source == Kind.ARRAY
                            ? canCastOnServer(from.element(), to.element())
                                    && isCompatibleElement(from.element(), to.element())
                            : from.sql().equals(to.sql()));
        }
        boolean toText = target == Kind.TEXT || target == Kind.OTHER;
        return source == target
                || switch (source) {
                    case INTEGER -> toText || target.isNumber() || target == Kind.BOOLEAN;
                    case DECIMAL, DOUBLE -> toText || target.isNumber();
                    case TEXT, OTHER -> toText || target.isNumber() || target == Kind.DATE || target == Kind.JSON;
                    case JSON -> target == Kind.TEXT;
                    case DATE -> target == Kind.TEXT || target == Kind.TIMESTAMP || target == Kind.TIMESTAMP_WITH_ZONE;
                    case TIMESTAMP -> target == Kind.TIMESTAMP_WITH_ZONE;
                    default -> false;
                };
    }

    private static boolean isCompatibleElement(Type from, Type to) {
        return (from.kind() == to.kind() && SIMPLE_ELEMENT_KINDS.contains(from.kind()))
                || from.sql().equals(to.sql());
    }

    /** Returns whether the server's cast of this particular value agrees with Callpipe's conversion of it. */
    static boolean castMatchesConversion(Object value, Type from, @Nullable Object converted, Type to) {
        Kind source = from.kind();
        if (converted == null || source == to.kind()) {
            return converted != null
                    && (source != Kind.INTEGER || ValueText.of(value).equals(ValueText.of(converted)));
        } else if (value instanceof Double number && !Numbers.printsSameOnAllServers(number)) {
            return false;
        } else if (source.isNumber() && (to.kind().isNumber() || to.kind() == Kind.BOOLEAN)) {
            return value instanceof Number;
        }
        return source.isTemporal()
                ? !(value instanceof String)
                : ValueText.toSqlText(converted).equals(ValueText.toSqlText(value));
    }

    /** Returns whether the two values are equal when stored in this type. */
    static boolean isSameValue(@Nullable Object one, Object other, Type type) {
        if (one instanceof BigDecimal a && other instanceof BigDecimal b) {
            return a.compareTo(b) == 0
                    && (type.scale() != Type.OPEN || Math.max(0, a.scale()) == Math.max(0, b.scale()));
        }
        return Objects.deepEquals(one, other);
    }
}
