package io.github.callpipe.internal.plan.match;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import java.util.List;

/** Scores how well arguments of known types suit an overload. */
final class TypeDistance {
    private static final int OTHER_SIZE = 1;
    private static final int PREFERRED = 2;
    private static final int SAME_FAMILY = 3;
    private static final int AS_TEXT = 8;
    private static final int UNRELATED = 16;

    private TypeDistance() {}

    /**
     * Returns zero if each argument has its parameter's type. A higher number means a worse fit.
     *
     * @param types the types of the arguments in order, where {@link Type#ANY} stands for the type of the
     *     argument's field
     */
    static int distance(RoutineMatch routineMatch, List<Type> types, List<Type> ofFields) {
        int sum = 0;
        for (int i = 0; i < Math.min(types.size(), routineMatch.bindings().size()); i++) {
            ParameterBinding parameterBinding = routineMatch.bindings().get(i);
            boolean ofField = types.get(i).kind() == Kind.ANY && parameterBinding.fieldIndex() >= 0;
            sum += distance(
                    ofField ? ofFields.get(parameterBinding.fieldIndex()) : types.get(i),
                    parameterBinding.parameter().type());
        }
        return sum;
    }

    private static int distance(Type given, Type wanted) {
        Kind kind = given.kind() == Kind.DATE_OR_TIMESTAMP ? Kind.TIMESTAMP : given.kind();
        if (kind == Kind.ANY) {
            return 0;
        } else if (kind == wanted.kind()) {
            boolean same = switch (kind) {
                case INTEGER -> given.size() == wanted.size();
                case TEXT -> !wanted.name().matches("(?i)\"?(char|character|bpchar|name)\"?(\\(.*)?");
                case OTHER, ARRAY, COMPOSITE -> given.name().equalsIgnoreCase(wanted.name());
                default -> true;
            };
            return same ? 0 : OTHER_SIZE;
        } else if (kind.isNumber() && wanted.kind().isNumber()) {
            return wanted.kind() == Kind.DECIMAL
                    ? PREFERRED
                    : wanted.kind() == Kind.DOUBLE ? SAME_FAMILY : SAME_FAMILY + 1;
        } else if (kind.isTemporal() && wanted.kind().isTemporal()) {
            return wanted.kind() == Kind.TIMESTAMP_WITH_ZONE ? PREFERRED : SAME_FAMILY;
        }
        return wanted.kind() == Kind.TEXT || kind == Kind.TEXT ? AS_TEXT : UNRELATED;
    }
}
