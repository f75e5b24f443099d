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

/** The SQL of one routine's call, and the meaning of the records that it gives. Single calls and batches share it. */
final class PgCall {
    private static final Object[] NO_VALUES = {};

    /** The server reads these alike under any setting, and takes every value that Callpipe does. */
    private static final Set<String> SENT_TYPED =
            Set.of("int2", "int4", "int8", "numeric", "bool", "float4", "float8", "date", "timestamp");

    /** That a function can take. */
    private static final int MOST_ARGUMENTS = 100;

    final Routine routine;
    final List<Parameter> sent;

    /** The OUT and INOUT parameters, cursors included. */
    final List<Parameter> outs;

    /** What each record holds. */
    final List<Field> members;

    /** Whether a record is a result row, and not the call's single values. */
    final boolean givesRows;

    /** Whether nobody knows the columns, so that each row comes as one JSON object. */
    final boolean asJson;

    final Hints hints;

    /** Whether the text of its results depends on settings. */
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

    /** The settings that last only for a round trip and that the next call depends on, as SQL that gives their values. */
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
     * A parameter's argument. A default is written out, which leaves the server no doubt about the overload.
     *
     * @param texts the SQL for the text of the nth value that is sent
     */
    String argument(Parameter parameter, IntFunction<String> texts) {
        int index = sent.indexOf(parameter);
        String value = index >= 0 ? texts.apply(index) : requireNonNullElse(parameter.fallback(), "NULL");
        return parameter.type().sql().isEmpty()
                ? value
                : "(" + value + ")::" + parameter.type().sql();
    }

    /** The routine's name and its arguments. A function's OUT parameters take none; a procedure's do. */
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
     * What follows SELECT to call a function and get each result as a record's text, or empty text for a null record.
     * In the select list the function runs exactly once, and its rows keep their order.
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
        // The routine may change the settings, so they are looked at only once it has run.
        return styled
                ? printed("callpipe_value") + " FROM (SELECT " + call + " AS callpipe_value OFFSET 0) callpipe_call"
                : printed(call);
    }

    /** The record's text for what a function gives. */
    String printed(String value) {
        return exactly(
                asJson
                        ? "ROW(pg_catalog.to_json(" + value + "))::text"
                        : givesRecords() ? "pg_catalog.concat(" + value + ")" : record(List.of(value)));
    }

    /** The text of a record of the members. Writing it out is twice as quick, where none can need quotes. */
    String record(List<String> values) {
        return values.size() < MOST_ARGUMENTS / 2 && members.stream().allMatch(member -> isBare(member.type()))
                ? "pg_catalog.concat('(', " + String.join(", ',', ", values) + ", ')')"
                : "ROW(" + String.join(", ", values) + ")::text";
    }

    private boolean isBare(Type type) {
        return !routine.declared()
                && (type.kind() == Kind.BOOLEAN || (type.kind().isNumber() && !(type instanceof Type.Money)));
    }

    /** Whether a call's answer has a few bytes at most, so that they need no counting. */
    boolean isShort() {
        return !givesRows
                && members.stream()
                        .allMatch(
                                member -> isBare(member.type()) && member.type().kind() != Kind.DECIMAL);
    }

    /** Whether a function gives its members as one record, and not as a bare value. */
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

    /** A block of PL/pgSQL that calls a procedure, and leaves the record of any OUT values in the variable item. */
    String block(IntFunction<String> texts) {
        return block(texts, values -> values.isEmpty() ? "" : "item := " + exactly(record(values)) + "; ");
    }

    /** @param then what follows the call, given the variables that hold its OUT values */
    String block(IntFunction<String> texts, Function<List<String>, String> then) {
        // CALL plans its arguments each time, so they are converted beforehand. That is a third faster for a dozen.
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

    /** The type of the array in which a batch's values for one parameter travel. Any text is cast at its own call. */
    String arrayType(int index) {
        Type type = sent.get(index).type();
        String base = type.names().base();
        return (SENT_TYPED.contains(base) && type.sql().equals("\"pg_catalog\"." + PostgresDialect.name(base))
                        ? type.sql()
                        : "text")
                + "[]";
    }

    /** That array's literal. */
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

    /** The values of the record that the scanner stands at; nulls if there is none. */
    @Nullable
    Object[] values(PgScanner scanner, boolean isNull) {
        if (isNull) {
            return new Object[members.size()];
        }
        @Nullable Object[] wholes = allWhole ? scanner.wholes(members.size()) : null;
        return wholes != null ? wholes : PgText.read(scanner.record(), members);
    }

    /** Reports a result row. */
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

    /** Reports that the rows of a call begin, if their columns are known by now. */
    void beginRows(Results results) {
        if (!asJson) {
            results.set(members);
        }
    }

    /** Reports the end of a call that gave rows. */
    void endRows(boolean none, long updateCount, Results results) {
        if (asJson && none) {
            results.set(List.of());
        }
        results.done(null, NO_VALUES, updateCount);
    }

    /** Reports the end of a call that gave single values, none of them a cursor. */
    void done(@Nullable Object[] values, Results results) {
        if (returnsValue) {
            results.done(values[0], NO_VALUES, 0);
        } else {
            results.done(null, values, 0);
        }
    }
}
