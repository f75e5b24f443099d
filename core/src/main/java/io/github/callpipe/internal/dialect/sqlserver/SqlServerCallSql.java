package io.github.callpipe.internal.dialect.sqlserver;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.jdbc.CallSql;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Writes the Transact-SQL that calls one routine, for single calls and batches alike. */
record SqlServerCallSql(CallShape shape) {
    /** This variable receives a function's value or a procedure's return status. */
    static final String RESULT_VARIABLE = "@callpipe_result";

    Routine routine() {
        return shape.routine();
    }

    boolean isProcedure() {
        return routine().kind() == Routine.Kind.PROCEDURE;
    }

    static String variable(Parameter parameter) {
        return "@callpipe" + parameter.position();
    }

    /** The server would round an OUTPUT value to whichever scale Callpipe guessed for its variable. */
    void requireScaleOfDeclaredOutputs() {
        for (Parameter out : routine().outValues()) {
            JobErrors.require(
                    !routine().declared()
                            || out.type().kind() != Type.Kind.DECIMAL
                            || out.type().size() != Type.OPEN,
                    "OUTPUT parameter " + out.name()
                            + " is declared as a decimal without a scale, so its value might be rounded. Give ",
                    Setting.PARAM,
                    " its precision and scale, such as decimal(19,4).");
        }
    }

    String declaration(Type type) {
        return routine().declared() ? SqlServerTypes.widestDeclaration(type) : SqlServerTypes.declaration(type);
    }

    /**
     * Returns a procedure's EXEC statement, or a function's name with its arguments. An OUTPUT parameter is passed its
     * {@link #variable}.
     *
     * @param input returns the SQL of any other argument
     */
    String call(Function<Parameter, String> input) {
        // SQL Server finds a scalar function only by its schema-qualified name.
        String name = SqlServerDialect.quotePath(
                !isProcedure() && routine().path().size() == 1
                        ? List.of("dbo", routine().name())
                        : routine().path());
        String arguments = routine().parameters().stream()
                .map(p -> p.direction().gives() ? variable(p) + " OUTPUT" : shape.uses(p) ? input.apply(p) : "DEFAULT")
                .collect(joining(", "));
        return isProcedure()
                ? "EXEC " + RESULT_VARIABLE + " = " + name + " " + arguments
                : name + "(" + arguments + ")";
    }

    /**
     * Returns the statement for a single call. A procedure's status and OUTPUT values are selected as a row, because
     * the driver would pick their types itself, and has no placeholder for the status in the middle of a statement.
     *
     * @param label the label of the first column of that row, or of a scalar function's value
     */
    CallSql singleCall(String label) {
        String call = call(parameter -> "?");
        if (!isProcedure()) {
            return new CallSql(
                    routine().returnsSet() ? "SELECT * FROM " + call : "SELECT " + call + " AS " + label,
                    shape.sentParameters());
        }
        List<Parameter> outs = routine().outValues();
        List<Parameter> sent = shape.sentParameters();
        String declarations = outs.stream()
                .map(out -> ", " + variable(out) + " " + declaration(out.type()) + (sent.contains(out) ? " = ?" : ""))
                .collect(joining());
        return new CallSql(
                "DECLARE " + RESULT_VARIABLE + " INT" + declarations + "; " + call + "; SELECT " + RESULT_VARIABLE
                        + " AS " + label
                        + outs.stream().map(out -> ", " + variable(out)).collect(joining()),
                Stream.concat(
                                sent.stream().filter(outs::contains),
                                sent.stream().filter(parameter -> !outs.contains(parameter)))
                        .toList());
    }
}
