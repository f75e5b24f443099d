package io.github.callpipe.internal.dialect.oracle;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.CallText;
import io.github.callpipe.internal.dialect.jdbc.Cell;
import io.github.callpipe.internal.shared.Quotes;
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
final class OracleCall {
    private static final String AS_NUMBER = " WHEN TRUE THEN 1 WHEN FALSE THEN 0 END";
    private static final Type NUMBER = Type.of(Kind.DECIMAL, "number");

    private OracleCall() {}

    /**
     * Arguments are passed by name, which allows parameters with a default to be omitted, and distinguishes most
     * overloads.
     */
    static CallText text(Invocation invocation) {
        Routine routine = invocation.routine();
        if (routine.returnsSet()) {
            return call(invocation, parameter -> "?").between("SELECT * FROM TABLE(", ")");
        }
        CallText call = call(
                invocation,
                parameter -> isGivenBoolean(parameter)
                        ? "callpipe_b" + parameter.position()
                        : isBoolean(parameter.type()) ? "? = 1" : "?");
        Type returns = routine.returns();
        if (returns != null) {
            call = (isBoolean(returns) ? call.between("CASE ", AS_NUMBER) : call).returning(returns, ":=");
        }
        return withBooleans(call);
    }

    private static CallText call(Invocation invocation, Function<Parameter, String> argument) {
        Routine routine = invocation.routine();
        List<String> path = routine.path();
        return CallText.of(
                Quotes.path(path.get(0).equals(Synonyms.PUBLIC) ? path.subList(1, path.size()) : path),
                routine.parameters(),
                invocation::uses,
                parameter -> (routine.declared() ? "" : Quotes.name(parameter.name(), "\"") + " => ")
                        + argument.apply(parameter),
                parameter -> "");
    }

    /**
     * A placeholder can appear in only one place, so the placeholders of OUT booleans become the arguments of a local
     * procedure.
     */
    private static CallText withBooleans(CallText call) {
        List<Parameter> booleans =
                call.marks().stream().filter(OracleCall::isGivenBoolean).toList();
        if (booleans.isEmpty()) {
            return call.between("BEGIN ", "; END;");
        }
        return new CallText(
                "DECLARE PROCEDURE callpipe_call(" + each(booleans, "callpipe_n# <mode> NUMBER", ", ") + ") IS "
                        + each(booleans, "callpipe_b# BOOLEAN := callpipe_n# = 1; ", "") + "BEGIN " + call.sql() + "; "
                        + each(booleans, "callpipe_n# := CASE callpipe_b#" + AS_NUMBER + "; ", "")
                        + "END; BEGIN callpipe_call("
                        + each(booleans, "?", ", ") + "); END;",
                Stream.concat(call.marks().stream().filter(mark -> !isGivenBoolean(mark)), booleans.stream())
                        .toList());
    }

    private static String each(List<Parameter> parameters, String form, String between) {
        return parameters.stream()
                .map(parameter -> form.replace("#", Integer.toString(parameter.position()))
                        .replace("<mode>", parameter.direction() == Direction.OUT ? "OUT" : "IN OUT"))
                .collect(joining(between));
    }

    private static boolean isGivenBoolean(Parameter parameter) {
        return parameter.position() > 0 && parameter.direction().gives() && isBoolean(parameter.type());
    }

    private static boolean isBoolean(Type type) {
        return type.kind() == Kind.BOOLEAN;
    }

    /** Binds and reads the placeholders of a PL/SQL block, in which booleans are passed as numbers. */
    static final class Values extends OracleValues {
        Values(Link link) {
            super(link);
        }

        @Override
        public void register(CallableStatement call, int index, Type type) throws SQLException {
            super.register(call, index, isBoolean(type) ? NUMBER : type);
        }

        @Override
        public void bind(PreparedStatement statement, int index, @Nullable Object value, Type type)
                throws SQLException {
            Object sent = isBoolean(type) && value instanceof Boolean truth ? (Object) (truth ? 1 : 0) : value;
            super.bind(statement, index, sent, isBoolean(type) ? NUMBER : type);
        }

        @Override
        public @Nullable Object read(Cell cell, Type type) throws SQLException {
            Object value = super.read(cell, type);
            return isBoolean(type) && value instanceof Number number ? (Object) (number.intValue() == 1) : value;
        }
    }
}
