package io.github.callpipe.internal.dialect.oracle;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.CallSql;
import io.github.callpipe.internal.dialect.jdbc.JdbcCell;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import java.sql.CallableStatement;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the SQL of a call. In a PL/SQL block, a boolean is passed as 1, 0 or null, because driver 23 reads a null
 * boolean from an older server as true or false.
 */
final class OracleCallBuilder {
    private static final String BOOLEAN_TO_NUMBER_CASES = " WHEN TRUE THEN 1 WHEN FALSE THEN 0 END";
    private static final Type NUMBER = Type.of(Kind.DECIMAL, "number");

    private OracleCallBuilder() {}

    /**
     * Arguments are passed by name, which allows parameters with a default to be omitted, and distinguishes most
     * overloads.
     */
    static CallSql callSql(CallShape callShape) {
        Routine routine = callShape.routine();
        if (routine.returnsSet()) {
            return call(callShape, parameter -> "?").surroundWith("SELECT * FROM TABLE(", ")");
        }
        CallSql call = call(
                callShape,
                parameter -> isOutBoolean(parameter)
                        ? "callpipe_b" + parameter.position()
                        : isBoolean(parameter.type()) ? "? = 1" : "?");
        Type returns = routine.returns();
        if (returns != null) {
            call = (isBoolean(returns) ? call.surroundWith("CASE ", BOOLEAN_TO_NUMBER_CASES) : call)
                    .withReturnPlaceholder(returns, ":=");
        }
        return wrapInBlock(call);
    }

    private static CallSql call(CallShape callShape, Function<Parameter, String> argument) {
        Routine routine = callShape.routine();
        List<String> path = routine.path();
        return CallSql.of(
                IdentifierQuoting.quoteQualifiedName(
                        path.get(0).equals(OracleSynonyms.PUBLIC) ? path.subList(1, path.size()) : path),
                routine.parameters(),
                callShape::uses,
                parameter -> (routine.declared() ? "" : IdentifierQuoting.quoteName(parameter.name(), "\"") + " => ")
                        + argument.apply(parameter),
                parameter -> "");
    }

    /**
     * A placeholder can appear in only one place, so the placeholders of OUT booleans become the arguments of a local
     * procedure.
     */
    private static CallSql wrapInBlock(CallSql call) {
        List<Parameter> booleans = call.placeholders().stream()
                .filter(OracleCallBuilder::isOutBoolean)
                .toList();
        if (booleans.isEmpty()) {
            return call.surroundWith("BEGIN ", "; END;");
        }
        return new CallSql(
                "DECLARE PROCEDURE callpipe_call(" + joinForEach(booleans, "callpipe_n# <mode> NUMBER", ", ") + ") IS "
                        + joinForEach(booleans, "callpipe_b# BOOLEAN := callpipe_n# = 1; ", "") + "BEGIN " + call.sql()
                        + "; "
                        + joinForEach(booleans, "callpipe_n# := CASE callpipe_b#" + BOOLEAN_TO_NUMBER_CASES + "; ", "")
                        + "END; BEGIN callpipe_call("
                        + joinForEach(booleans, "?", ", ") + "); END;",
                Stream.concat(call.placeholders().stream().filter(mark -> !isOutBoolean(mark)), booleans.stream())
                        .toList());
    }

    private static String joinForEach(List<Parameter> parameters, String form, String between) {
        return parameters.stream()
                .map(parameter -> form.replace("#", Integer.toString(parameter.position()))
                        .replace("<mode>", parameter.direction() == Direction.OUT ? "OUT" : "IN OUT"))
                .collect(joining(between));
    }

    private static boolean isOutBoolean(Parameter parameter) {
        return parameter.position() > 0 && parameter.direction().gives() && isBoolean(parameter.type());
    }

    private static boolean isBoolean(Type type) {
        return type.kind() == Kind.BOOLEAN;
    }

    /** Binds and reads the placeholders of a PL/SQL block, in which booleans are passed as numbers. */
    static final class OracleBlockValues extends OracleValues {
        OracleBlockValues(TrackedConnection link) {
            super(link);
        }

        @Override
        public void registerOutParameter(CallableStatement call, int index, Type type) throws SQLException {
            super.registerOutParameter(call, index, isBoolean(type) ? NUMBER : type);
        }

        @Override
        public void bind(PreparedStatement statement, int index, @Nullable Object value, Type type)
                throws SQLException {
            Object sent = isBoolean(type) && value instanceof Boolean truth ? (Object) (truth ? 1 : 0) : value;
            super.bind(statement, index, sent, isBoolean(type) ? NUMBER : type);
        }

        @Override
        public @Nullable Object read(JdbcCell jdbcCell, Type type) throws SQLException {
            Object value = super.read(jdbcCell, type);
            return isBoolean(type) && value instanceof Number number ? (Object) (number.intValue() == 1) : value;
        }
    }
}
