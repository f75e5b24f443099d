package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiteralScanner;
import io.github.callpipe.internal.dialect.postgresql.text.PgTextCodec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.JsonText;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Writes the SQL that calls one routine, and decodes the records that the call returns. Single calls and batches both
 * use this class.
 */
final class PgCallSql {
    private static final Object[] NO_VALUES = {};

    /**
     * These types are sent as typed arrays. The server parses them alike under any setting, and accepts every value
     * that Callpipe does.
     */
    private static final Set<String> TYPED_ARRAY_ELEMENT_TYPES =
            Set.of("int2", "int4", "int8", "numeric", "bool", "float4", "float8", "date", "timestamp");

    /** A PostgreSQL function takes at most this many arguments. */
    private static final int MAX_FUNCTION_ARGUMENTS = 100;

    final Routine routine;
    final List<Parameter> sentParameters;

    /** These are the OUT and INOUT parameters, including cursors. */
    final List<Parameter> outParameters;

    final List<Field> recordFields;

    /** This is true if each record is a result row, and false if the record holds the call's return or OUT values. */
    final boolean returnsRows;

    /** This is true if the columns are unknown, so that each row is returned as one JSON object. */
    final boolean returnsRowsAsJson;

    final RoutineHints hints;

    /** This is true if the text of the results depends on the session's settings. */
    final boolean dependsOnOutputSettings;

    private final List<Field> declaredColumns;
    private final boolean returnsValue;
    private final boolean allFieldsAreIntegers;
    private final boolean returnsBareInteger;

    PgCallSql(CallShape callShape) {
        routine = callShape.routine();
        sentParameters = callShape.sentParameters();
        hints = callShape.hints();
        outParameters =
                routine.parameters().stream().filter(p -> p.direction().gives()).toList();
        returnsRows = routine.returnsSet() || routine.returnsOpenRows();
        declaredColumns = routine.returnsOpenRows() ? callShape.columns() : List.of();
        returnsRowsAsJson = routine.returnsOpenRows() && declaredColumns.isEmpty();
        Type returns = routine.returns();
        if (returns == null) {
            recordFields = outParameters.stream().map(Parameter::field).toList();
        } else if (!outParameters.isEmpty() || isProcedure()) {
            throw JobErrors.refused(
                    "On PostgreSQL a procedure has no result, and a function with OUT parameters has no other.",
                    Setting.RESULT_TYPE.remove("call it"));
        } else if (routine.returnsOpenRows()) {
            recordFields = returnsRowsAsJson ? List.of(new Field("row", Type.TEXT)) : declaredColumns;
        } else {
            recordFields = returnsRows && returns.kind() == Kind.COMPOSITE
                    ? returns.attributes()
                    : List.of(new Field(Routine.SCALAR_COLUMN, returns));
        }
        returnsValue = routine.returnsValue();
        allFieldsAreIntegers = recordFields.stream().allMatch(member -> member.type() instanceof Type.Whole);
        returnsBareInteger = allFieldsAreIntegers && recordFields.size() == 1 && !returnsRows && !routine.declared();
        dependsOnOutputSettings = returnsRowsAsJson
                || recordFields.stream().anyMatch(member -> PgFormatSettings.affectsTextOf(member.type()));
    }

    /**
     * Returns SQL for the values of the settings that last only for one round trip and that the next call depends on.
     */
    String transientSettingsSql() {
        boolean sendsArrays = sentParameters.stream()
                .anyMatch(parameter -> parameter.type().kind() == Kind.ARRAY
                        || parameter.type().kind() == Kind.COMPOSITE);
        return "pg_catalog.current_setting('DateStyle')"
                + (sendsArrays ? " || pg_catalog.current_setting('array_nulls')" : "");
    }

    boolean isProcedure() {
        return routine.kind() == Routine.Kind.PROCEDURE;
    }

    /**
     * Returns the SQL of a parameter's argument. A default value is written out, so that the server has no doubt about
     * the overload.
     *
     * @param texts maps the index of a sent value to the SQL for its text
     */
    String argumentSql(Parameter parameter, IntFunction<String> texts) {
        int index = sentParameters.indexOf(parameter);
        String value = index >= 0 ? texts.apply(index) : requireNonNullElse(parameter.fallback(), "NULL");
        return parameter.type().sql().isEmpty()
                ? value
                : "(" + value + ")::" + parameter.type().sql();
    }

    /**
     * Returns the routine's name followed by its argument list. A function's OUT parameters take no argument, but a
     * procedure's do.
     */
    String callExpression(Function<Parameter, String> argument) {
        return (isProcedure() ? routine.parameters() : routine.inputs())
                .stream()
                        .map(parameter -> (parameter.variadic() ? "VARIADIC " : "") + argument.apply(parameter))
                        .collect(joining(
                                ", ",
                                routine.path().stream()
                                                .map(PostgresDialect::quoteName)
                                                .collect(joining(".")) + "(",
                                ")"));
    }

    /**
     * Returns the SQL that follows SELECT to call a function and get each result as a record's text, or as empty text
     * for a null record. In the select list the function runs exactly once, and its rows keep their order.
     */
    String selectClause(IntFunction<String> texts) {
        String call = callExpression(parameter -> argumentSql(parameter, texts));
        if (recordFields.isEmpty()) {
            return call;
        } else if (!declaredColumns.isEmpty()) {
            return withExactOutputSettings("pg_catalog.concat(callpipe_row.*)") + " FROM " + call
                    + declaredColumns.stream()
                            .map(column -> PostgresDialect.quoteName(column.name()) + " "
                                    + column.type().sql())
                            .collect(joining(", ", " AS callpipe_row (", ")"));
        }
        // The routine may change the settings, so they are read only after it has run.
        return dependsOnOutputSettings
                ? resultTextSql("callpipe_value") + " FROM (SELECT " + call
                        + " AS callpipe_value OFFSET 0) callpipe_call"
                : resultTextSql(call);
    }

    /** Returns SQL that converts a function's result to a record's text. */
    String resultTextSql(String value) {
        return withExactOutputSettings(
                returnsRowsAsJson
                        ? "ROW(pg_catalog.to_json(" + value + "))::text"
                        : returnsRecord() ? "pg_catalog.concat(" + value + ")" : recordTextSql(List.of(value)));
    }

    /**
     * Returns SQL for the text of a record of these values. Concatenation is twice as fast as ROW(), so it is used
     * where no value can need quotes. A lone integer is quicker still without the parentheses.
     */
    String recordTextSql(List<String> values) {
        if (returnsBareInteger) {
            return "COALESCE((" + values.get(0) + ")::text, '')";
        }
        return values.size() < MAX_FUNCTION_ARGUMENTS / 2
                        && recordFields.stream().allMatch(member -> neverNeedsQuotes(member.type()))
                ? "pg_catalog.concat('(', " + String.join(", ',', ", values) + ", ')')"
                : "ROW(" + String.join(", ", values) + ")::text";
    }

    private boolean neverNeedsQuotes(Type type) {
        return !routine.declared()
                && (type.kind() == Kind.BOOLEAN || (type.kind().isNumber() && !(type instanceof Type.Money)));
    }

    /** Returns whether a call's result has a few bytes at most, so that they need not be counted. */
    boolean hasShortResult() {
        return !returnsRows
                && recordFields.stream()
                        .allMatch(member ->
                                neverNeedsQuotes(member.type()) && member.type().kind() != Kind.DECIMAL);
    }

    /** Returns whether the function returns its fields as one record, rather than as a bare value. */
    boolean returnsRecord() {
        Type returns = routine.returns();
        return returns == null
                ? outParameters.size() > 1
                : returnsRows
                        && returns.kind() == Kind.COMPOSITE
                        && !(returns instanceof Type.Composite row && row.bare());
    }

    private String withExactOutputSettings(String printing) {
        return dependsOnOutputSettings ? PgFormatSettings.withExactOutputSettings(printing) : printing;
    }

    /**
     * Returns a PL/pgSQL block that calls a procedure, and leaves the record of any OUT values in the variable
     * {@code item}.
     */
    String procedureCallBlock(IntFunction<String> texts) {
        return procedureCallBlock(
                texts,
                values -> values.isEmpty() ? "" : "item := " + withExactOutputSettings(recordTextSql(values)) + "; ");
    }

    /**
     * Returns a PL/pgSQL block that calls a procedure.
     *
     * @param then returns the SQL that follows the call, given the variables that hold the OUT values
     */
    String procedureCallBlock(IntFunction<String> texts, Function<List<String>, String> then) {
        // CALL plans its arguments each time, so they are converted beforehand. That is a third faster for a dozen
        // arguments.
        List<Parameter> held = routine.parameters().stream()
                .filter(p -> p.direction().gives() || sentParameters.contains(p))
                .toList();
        String variables = held.stream()
                .map(p -> "arg" + p.position() + " " + p.type().sql() + " := " + argumentSql(p, texts) + "; ")
                .collect(joining());

        return "DECLARE " + variables + "BEGIN CALL "
                + callExpression(p -> held.contains(p) ? "arg" + p.position() : argumentSql(p, texts)) + "; "
                + then.apply(outParameters.stream()
                        .map(out -> "arg" + out.position())
                        .toList()) + "END; ";
    }

    @Nullable
    String argumentText(@Nullable Object[] arguments, int index) {
        Object value = arguments[index];
        return value == null
                ? null
                : PgTextCodec.encode(value, sentParameters.get(index).type());
    }

    /** Returns the type of the array that carries a batch's values for one parameter. */
    String arrayType(int index) {
        return elementType(index) + "[]";
    }

    /** Returns the type as which a batch's values for one parameter are sent. Text is cast at its own call. */
    String elementType(int index) {
        Type type = sentParameters.get(index).type();
        String base = type.names().base();
        return TYPED_ARRAY_ELEMENT_TYPES.contains(base)
                        && type.sql().equals("\"pg_catalog\"." + PostgresDialect.quoteName(base))
                ? type.sql()
                : "text";
    }

    /** Returns the literal of the array that carries a batch's values for one parameter. */
    String arrayLiteral(List<@Nullable Object[]> calls, int index) {
        StringBuilder array = new StringBuilder(8 * calls.size()).append('{');
        for (@Nullable Object[] arguments : calls) {
            appendArrayElement(array, arguments, index);
        }
        array.setCharAt(array.length() - 1, '}');
        return array.toString();
    }

    private void appendArrayElement(StringBuilder array, @Nullable Object[] arguments, int index) {
        if (arguments[index] instanceof Long number) {
            array.append(number.longValue());
        } else if (arguments[index] == null) {
            array.append("NULL");
        } else {
            PgTextCodec.appendQuoted(array, requireNonNull(argumentText(arguments, index)));
        }
        array.append(',');
    }

    /** Reads the record or the bare integer at the scanner's position. Returns all nulls if neither is there. */
    @Nullable
    Object[] readRecord(PgLiteralScanner scanner) {
        if (!scanner.isAt('(')) {
            return returnsBareInteger ? new Object[] {scanner.readSignedNumber()} : new Object[recordFields.size()];
        }
        @Nullable Object[] wholes = allFieldsAreIntegers ? scanner.tryReadIntegerRecord(recordFields.size()) : null;
        return wholes != null ? wholes : PgTextCodec.read(scanner.readRecord(), recordFields);
    }

    void reportRow(@Nullable Object[] values, boolean first, CallResultHandler callResultHandler) {
        if (!returnsRowsAsJson) {
            callResultHandler.row(values);
        } else if (values[0] instanceof String json && JsonText.parse(json) instanceof Map<?, ?> object) {
            if (first) {
                callResultHandler.beginResultSet(object.keySet().stream()
                        .map(key -> new Field((String) key, Type.ANY))
                        .toList());
            }
            callResultHandler.row(object.values().toArray());
        }
    }

    /** Reports the start of a call's result set, if its columns are already known. */
    void beginRows(CallResultHandler callResultHandler) {
        if (!returnsRowsAsJson) {
            callResultHandler.beginResultSet(recordFields);
        }
    }

    /** Reports the end of a call that returned rows. */
    void endRows(boolean none, long updateCount, CallResultHandler callResultHandler) {
        if (returnsRowsAsJson && none) {
            callResultHandler.beginResultSet(List.of());
        }
        callResultHandler.done(null, NO_VALUES, updateCount);
    }

    /** Reports the end of a call that returned a value or OUT values, none of which is a cursor. */
    void reportValues(@Nullable Object[] values, CallResultHandler callResultHandler) {
        if (returnsValue) {
            callResultHandler.done(values[0], NO_VALUES, 0);
        } else {
            callResultHandler.done(null, values, 0);
        }
    }
}
