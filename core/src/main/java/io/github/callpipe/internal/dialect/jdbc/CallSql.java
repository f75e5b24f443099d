package io.github.callpipe.internal.dialect.jdbc;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The SQL statement that calls a routine.
 *
 * @param placeholders the parameter behind each placeholder, in order; a parameter at position 0 stands for the return
 *     value
 */
public record CallSql(String sql, List<Parameter> placeholders) {
    /** Builds a call in JDBC's escape syntax, with a placeholder for every parameter. */
    public static CallSql ofJdbcEscape(TrackedConnection link, Routine routine) throws SQLException {
        String quote =
                link.connection().getMetaData().getIdentifierQuoteString().strip();
        if (quote.isEmpty() && !String.join("", routine.path()).matches("\\w+")) {
            throw JobErrors.refused("This driver cannot quote names, and " + routine.qualifiedName() + " needs that.");
        }
        String name = routine.path().stream()
                .map(part -> IdentifierQuoting.quoteName(part, quote))
                .collect(joining("."));
        return of(name, routine.parameters(), parameter -> true, parameter -> "?", parameter -> "")
                .wrapInJdbcEscape(routine);
    }

    /**
     * Builds a routine's name followed by its argument list.
     *
     * @param marked returns the SQL of an argument that has a placeholder
     * @param otherwise returns the SQL of any other argument, or an empty string to omit it
     */
    public static CallSql of(
            String name,
            List<Parameter> parameters,
            Predicate<Parameter> hasMark,
            Function<Parameter, String> marked,
            Function<Parameter, String> otherwise) {
        return new CallSql(
                parameters.stream()
                        .map(parameter -> (hasMark.test(parameter) ? marked : otherwise).apply(parameter))
                        .filter(argument -> !argument.isEmpty())
                        .collect(joining(", ", name + "(", ")")),
                parameters.stream().filter(hasMark).toList());
    }

    public CallSql surroundWith(String before, String after) {
        return new CallSql(before + sql + after, placeholders);
    }

    /** Returns a copy that starts with a placeholder for the return value. */
    public CallSql withReturnPlaceholder(Type type, String assignment) {
        return new CallSql(
                "? " + assignment + " " + sql,
                Stream.concat(Stream.of(new Parameter(0, "", Direction.OUT, type)), placeholders.stream())
                        .toList());
    }

    public CallSql wrapInJdbcEscape(Routine routine) {
        CallSql call = surroundWith("call ", "");
        return (routine.returns() == null ? call : call.withReturnPlaceholder(routine.returns(), "="))
                .surroundWith("{", "}");
    }

    /**
     * Binds the arguments and registers the OUT parameters for one call.
     *
     * @param places the result of {@link #argumentIndexes}
     */
    public void bind(CallableStatement call, int[] places, @Nullable Object[] arguments, JdbcValues values)
            throws SQLException {
        // Otherwise an OUT parameter that the routine does not set may still hold the last call's value.
        call.clearParameters();
        for (int i = 0; i < places.length; i++) {
            Parameter parameter = placeholders.get(i);
            // Some drivers clear the OUT registrations together with the values.
            if (parameter.direction().gives()) {
                values.registerOutParameter(call, i + 1, parameter.type());
            }
            if (places[i] >= 0) {
                values.bind(call, i + 1, arguments[places[i]], parameter.type());
            }
        }
    }

    /**
     * Returns, for each placeholder, the index of its argument among the arguments sent, or -1 if it has no argument.
     */
    public int[] argumentIndexes(CallShape callShape) {
        return placeholders.stream()
                .mapToInt(callShape.sentParameters()::indexOf)
                .toArray();
    }
}
