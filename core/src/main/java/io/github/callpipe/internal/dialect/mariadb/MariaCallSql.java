package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Writes the SQL that calls one routine, for single calls and batches alike. Only scalar values can travel to and from
 * the server, so each field of a ROW parameter becomes a separate parameter here, and a block reassembles the row.
 */
final class MariaCallSql {
    /** This copy of the routine has only scalar parameters, which are renumbered. */
    final Routine flattenedRoutine;

    private final Routine routine;

    /** Maps each of the routine's parameters to the scalar parameters that represent it. */
    private final Map<Parameter, List<Parameter>> scalarsByParameter = new LinkedHashMap<>();

    MariaCallSql(Routine routine) {
        this.routine = routine;
        List<Parameter> plain = new ArrayList<>();
        for (Parameter p : routine.parameters()) {
            int first = plain.size();
            for (Field field : isRow(p) ? p.type().attributes() : List.of(p.field())) {
                plain.add(new Parameter(plain.size() + 1, field.name(), p.direction(), field.type()));
            }
            scalarsByParameter.put(p, List.copyOf(plain.subList(first, plain.size())));
        }
        this.flattenedRoutine = new Routine(
                routine.path(),
                routine.kind(),
                plain,
                routine.returns(),
                false,
                null,
                routine.system(),
                routine.declared());
    }

    private static boolean isRow(Parameter parameter) {
        return parameter.type().kind() == Kind.COMPOSITE;
    }

    boolean hasRowParameters() {
        return routine.parameters().stream().anyMatch(MariaCallSql::isRow);
    }

    /**
     * Returns whether the routine is a function that a query can call. The server allows OUT arguments of a function
     * only in SET.
     */
    boolean isCallableInQuery() {
        return routine.returns() != null && routine.outValues().isEmpty() && !hasRowParameters();
    }

    /**
     * Returns the routine's name followed by its argument list.
     *
     * @param argument maps a scalar parameter to the SQL of its value, or to the variable that receives its value
     */
    String callExpression(Function<Parameter, String> argument) {
        return routine.parameters().stream()
                .map(p -> isRow(p)
                        ? "row" + p.position()
                        : argument.apply(
                                requireNonNull(scalarsByParameter.get(p)).get(0)))
                .collect(joining(", ", MariaDbDialect.quoteName(routine.path()) + "(", ")"));
    }

    /**
     * Returns a single statement that makes the call.
     *
     * @param result the variable that receives a function's result, as exact text
     * @param oracle whether the connection's sql_mode is ORACLE, in which a block has a different syntax
     */
    String callStatement(Function<Parameter, String> argument, String result, boolean oracle) {
        Type returns = routine.returns();
        String call = returns == null
                ? "CALL " + callExpression(argument)
                : "SET " + result + " = " + MariaValues.exactTextSql(returns, callExpression(argument));
        StringBuilder declarations = new StringBuilder();
        StringBuilder before = new StringBuilder();
        StringBuilder after = new StringBuilder();
        scalarsByParameter.forEach((p, fields) -> {
            if (isRow(p)) {
                String row = "row" + p.position();
                declarations
                        .append(oracle ? "" : "DECLARE ")
                        .append(row)
                        .append(fields.stream()
                                .map(field -> "f" + field.position() + " " + MariaTypes.declaration(field.type()))
                                .collect(joining(", ", " ROW(", "); ")));
                for (Parameter field : fields) {
                    String member = row + ".f" + field.position();
                    before.append(p.direction().takes() ? "SET " + member + " = " + argument.apply(field) + "; " : "");
                    after.append(p.direction().gives() ? "SET " + argument.apply(field) + " = " + member + "; " : "");
                }
            }
        });
        return declarations.isEmpty()
                ? call
                : (oracle ? "DECLARE " + declarations + "BEGIN " : "BEGIN NOT ATOMIC " + declarations) + before + call
                        + "; " + after + "END";
    }

    /**
     * Converts the routine's arguments to the arguments of {@link #flattenedRoutine}. A null row becomes a row of nulls, which is
     * the same thing to the server.
     */
    @Nullable
    Object[] flattenArguments(@Nullable Object[] arguments) {
        List<@Nullable Object> values = new ArrayList<>();
        List<Parameter> inputs = routine.inputs();
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            if (isRow(inputs.get(i))) {
                inputs.get(i)
                        .type()
                        .attributes()
                        .forEach(field -> values.add(argument instanceof Map<?, ?> row ? row.get(field.name()) : null));
            } else {
                values.add(argument);
            }
        }
        return values.toArray();
    }

    /** Reassembles the routine's OUT values from the OUT values of {@link #flattenedRoutine}. */
    @Nullable
    Object[] unflattenOutValues(@Nullable Object[] plain) {
        if (plain.length == 0 || !hasRowParameters()) {
            return plain;
        }
        Iterator<@Nullable Object> next = Arrays.asList(plain).iterator();
        List<@Nullable Object> values = new ArrayList<>();
        for (Parameter out : routine.outValues()) {
            Map<String, @Nullable Object> row = new LinkedHashMap<>();
            out.type().attributes().forEach(field -> row.put(field.name(), next.next()));
            values.add(isRow(out) ? row : next.next());
        }
        return values.toArray();
    }
}
