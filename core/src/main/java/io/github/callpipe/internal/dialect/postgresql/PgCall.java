package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.postgresql.text.PgScanner;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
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
final class PgCall {
    private static final Object[] NO_VALUES = {};

    /**
     * These types are sent as typed arrays. The server parses them alike under any setting, and accepts every value
     * that Callpipe does.
     */
    private static final Set<String> SENT_TYPED =
            Set.of("int2", "int4", "int8", "numeric", "bool", "float4", "float8", "date", "timestamp");

    /** A PostgreSQL function takes at most this many arguments. */
    private static final int MOST_ARGUMENTS = 100;

    final Routine routine;
    final List<Parameter> sent;

    /** These are the OUT and INOUT parameters, including cursors. */
    final List<Parameter> outs;

    final List<Field> members;

    /** This is true if each record is a result row, and false if the record holds the call's return or OUT values. */
    final boolean givesRows;

    /** This is true if the columns are unknown, so that each row is returned as one JSON object. */
    final boolean asJson;

    final Hints hints;

    /** This is true if the text of the results depends on the session's settings. */
    final boolean styled;

    private final List<Field> givenColumns;
    private final boolean returnsValue;
    private final boolean allWhole;

    PgCall(Invocation invocation) {
        routine = invocation.routine();
        sent = invocation.sent();
        hints = invocation.hints();
        outs = routine.parameters().stream().filter(p -> p.direction().gives()).toList();
        givesRows = routine.returnsSet() || routine.returnsOpenRows();
        givenColumns = routine.returnsOpenRows() ? invocation.columns() : List.of();
        asJson = routine.returnsOpenRows() && givenColumns.isEmpty();
        Type returns = routine.returns();
        if (returns == null) {
            members = outs.stream().map(Parameter::field).toList();
        } else if (!outs.isEmpty() || isProcedure()) {
            throw Problem.refused(
                    "On PostgreSQL a procedure has no result, and a function with OUT parameters has no other.",
                    Setting.RESULT_TYPE.remove("call it"));
        } else if (routine.returnsOpenRows()) {
            members = asJson ? List.of(new Field("row", Type.TEXT)) : givenColumns;
        } else {
            members = givesRows && returns.kind() == Kind.COMPOSITE
                    ? returns.attributes()
                    : List.of(new Field(Routine.SCALAR_COLUMN, returns));
        }
        returnsValue = routine.returnsValue();
        allWhole = members.stream().allMatch(member -> member.type() instanceof Type.Whole);
        styled = asJson || members.stream().anyMatch(member -> PgStyles.affect(member.type()));
    }

    /**
     * Returns SQL for the values of the settings that last only for one round trip and that the next call depends on.
     */
    String passingSettings() {
        boolean sendsArrays = sent.stream()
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
    String argument(Parameter parameter, IntFunction<String> texts) {
        int index = sent.indexOf(parameter);
        String value = index >= 0 ? texts.apply(index) : requireNonNullElse(parameter.fallback(), "NULL");
        return parameter.type().sql().isEmpty()
                ? value
                : "(" + value + ")::" + parameter.type().sql();
    }

    /**
     * Returns the routine's name followed by its argument list. A function's OUT parameters take no argument, but a
     * procedure's do.
     */
    String call(Function<Parameter, String> argument) {
        return (isProcedure() ? routine.parameters() : routine.inputs())
                .stream()
                        .map(parameter -> (parameter.variadic() ? "VARIADIC " : "") + argument.apply(parameter))
                        .collect(joining(
                                ", ",
                                routine.path().stream()
                                                .map(PostgresDialect::name)
                                                .collect(joining(".")) + "(",
                                ")"));
    }

    /**
     * Returns the SQL that follows SELECT to call a function and get each result as a record's text, or as empty text
     * for a null record. In the select list the function runs exactly once, and its rows keep their order.
     */
    String select(IntFunction<String> texts) {
        String call = call(parameter -> argument(parameter, texts));
        if (members.isEmpty()) {
            return call;
        } else if (!givenColumns.isEmpty()) {
            return exactly("pg_catalog.concat(callpipe_row.*)") + " FROM " + call
                    + givenColumns.stream()
                            .map(column -> PostgresDialect.name(column.name()) + " "
                                    + column.type().sql())
                            .collect(joining(", ", " AS callpipe_row (", ")"));
        }
        // The routine may change the settings, so they are read only after it has run.
        return styled
                ? printed("callpipe_value") + " FROM (SELECT " + call + " AS callpipe_value OFFSET 0) callpipe_call"
                : printed(call);
    }

    /** Returns SQL that converts a function's result to a record's text. */
    String printed(String value) {
        return exactly(
                asJson
                        ? "ROW(pg_catalog.to_json(" + value + "))::text"
                        : givesRecords() ? "pg_catalog.concat(" + value + ")" : record(List.of(value)));
    }

    /**
     * Returns SQL for the text of a record of these values. Concatenation is twice as fast as ROW(), so it is used
     * where no value can need quotes.
     */
    String record(List<String> values) {
        return values.size() < MOST_ARGUMENTS / 2 && members.stream().allMatch(member -> isBare(member.type()))
                ? "pg_catalog.concat('(', " + String.join(", ',', ", values) + ", ')')"
                : "ROW(" + String.join(", ", values) + ")::text";
    }

    private boolean isBare(Type type) {
        return !routine.declared()
                && (type.kind() == Kind.BOOLEAN || (type.kind().isNumber() && !(type instanceof Type.Money)));
    }

    /** Returns whether a call's result has a few bytes at most, so that they need not be counted. */
    boolean isShort() {
        return !givesRows
                && members.stream()
                        .allMatch(
                                member -> isBare(member.type()) && member.type().kind() != Kind.DECIMAL);
    }

    /** Returns whether the function returns its fields as one record, rather than as a bare value. */
    boolean givesRecords() {
        Type returns = routine.returns();
        return returns == null
                ? outs.size() > 1
                : givesRows
                        && returns.kind() == Kind.COMPOSITE
                        && !(returns instanceof Type.Composite row && row.bare());
    }

    private String exactly(String printing) {
        return styled ? PgStyles.exactly(printing) : printing;
    }

    /**
     * Returns a PL/pgSQL block that calls a procedure, and leaves the record of any OUT values in the variable
     * {@code item}.
     */
    String block(IntFunction<String> texts) {
        return block(texts, values -> values.isEmpty() ? "" : "item := " + exactly(record(values)) + "; ");
    }

    /**
     * Returns a PL/pgSQL block that calls a procedure.
     *
     * @param then returns the SQL that follows the call, given the variables that hold the OUT values
     */
    String block(IntFunction<String> texts, Function<List<String>, String> then) {
        // CALL plans its arguments each time, so they are converted beforehand. That is a third faster for a dozen
        // arguments.
        List<Parameter> held = routine.parameters().stream()
                .filter(p -> p.direction().gives() || sent.contains(p))
                .toList();
        String variables = held.stream()
                .map(p -> "arg" + p.position() + " " + p.type().sql() + " := " + argument(p, texts) + "; ")
                .collect(joining());

        return "DECLARE " + variables + "BEGIN CALL "
                + call(p -> held.contains(p) ? "arg" + p.position() : argument(p, texts)) + "; "
                + then.apply(outs.stream().map(out -> "arg" + out.position()).toList()) + "END; ";
    }

    @Nullable
    String text(@Nullable Object[] arguments, int index) {
        Object value = arguments[index];
        return value == null ? null : PgText.of(value, sent.get(index).type());
    }

    /**
     * Returns the type of the array that carries a batch's values for one parameter. A value that is sent as text is
     * cast at its own call.
     */
    String arrayType(int index) {
        Type type = sent.get(index).type();
        String base = type.names().base();
        return (SENT_TYPED.contains(base) && type.sql().equals("\"pg_catalog\"." + PostgresDialect.name(base))
                        ? type.sql()
                        : "text")
                + "[]";
    }

    /** Returns the literal of the array that carries a batch's values for one parameter. */
    String column(List<@Nullable Object[]> calls, int index) {
        StringBuilder array = new StringBuilder(8 * calls.size()).append('{');
        for (@Nullable Object[] arguments : calls) {
            append(array, arguments, index);
        }
        array.setCharAt(array.length() - 1, '}');
        return array.toString();
    }

    private void append(StringBuilder array, @Nullable Object[] arguments, int index) {
        if (arguments[index] instanceof Long number) {
            array.append(number.longValue());
        } else if (arguments[index] == null) {
            array.append("NULL");
        } else {
            PgText.appendQuoted(array, requireNonNull(text(arguments, index)));
        }
        array.append(',');
    }

    /** Reads the record at the scanner's position. Returns all nulls for a null record. */
    @Nullable
    Object[] values(PgScanner scanner, boolean isNull) {
        if (isNull) {
            return new Object[members.size()];
        }
        @Nullable Object[] wholes = allWhole ? scanner.wholes(members.size()) : null;
        return wholes != null ? wholes : PgText.read(scanner.record(), members);
    }

    void row(@Nullable Object[] values, boolean first, Results results) {
        if (!asJson) {
            results.row(values);
        } else if (values[0] instanceof String json && JsonText.parse(json) instanceof Map<?, ?> object) {
            if (first) {
                results.set(object.keySet().stream()
                        .map(key -> new Field((String) key, Type.ANY))
                        .toList());
            }
            results.row(object.values().toArray());
        }
    }

    /** Reports the start of a call's result set, if its columns are already known. */
    void beginRows(Results results) {
        if (!asJson) {
            results.set(members);
        }
    }

    /** Reports the end of a call that returned rows. */
    void endRows(boolean none, long updateCount, Results results) {
        if (asJson && none) {
            results.set(List.of());
        }
        results.done(null, NO_VALUES, updateCount);
    }

    /** Reports the end of a call that returned a value or OUT values, none of which is a cursor. */
    void done(@Nullable Object[] values, Results results) {
        if (returnsValue) {
            results.done(values[0], NO_VALUES, 0);
        } else {
            results.done(null, values, 0);
        }
    }
}
