package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.LoopProgram.Variable;
import io.github.callpipe.internal.dialect.Loops.Event;
import io.github.callpipe.internal.dialect.postgresql.text.PgHandover;
import io.github.callpipe.internal.dialect.postgresql.text.PgScanner;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import io.github.callpipe.internal.shared.SqlTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Translates a row program to PL/pgSQL, and reads its report. Each report item is an action's number, followed by one
 * of: {@code +} and a count; a colon, a variable's index and its record; {@code =} and the record of a call's values;
 * or {@code [}, then a record for each row, and finally a dot.
 */
final class PgProgram {
    /** These settings are restored between round trips, so that no step sees what the previous step has set. */
    private static final String STYLES =
            "(pg_catalog.current_setting('DateStyle') || pg_catalog.current_setting('array_nulls'))";

    private static final String GIVE_UP = "RAISE SQLSTATE '" + LoopProgram.GAVE_UP + "'; ";

    final String sql;

    /** These are the user's statements, with NULL in place of their values. */
    final List<String> statements = new ArrayList<>();

    private final LoopProgram program;
    private final Set<String> declarations = new LinkedHashSet<>();
    private final Map<Integer, PgCall> calls = new HashMap<>();

    private boolean ranSome;

    PgProgram(LoopProgram program) {
        this.program = program;
        program.variables().forEach(variable -> declarations.add(variable.name() + " text; "));
        String body = write(program.nodes());
        this.sql = "DECLARE counted bigint; " + String.join("", declarations) + "BEGIN " + body + "item := '.'; END;";
    }

    private String write(List<Node> nodes) {
        return nodes.stream().map(this::write).collect(joining());
    }

    private String write(Node node) {
        if (node instanceof LoopProgram.Call call) {
            return restoreStyles() + call(call);
        } else if (node instanceof LoopProgram.Query query) {
            return restoreStyles() + query(query);
        } else if (node instanceof LoopProgram.Change change) {
            return restoreStyles()
                    + change(change.action(), statement(change.sql()))
                    + program.variablesOf(change.action()).stream()
                            .filter(count -> count.member() == change.member())
                            .map(count -> count.name() + " := " + count.name() + "::bigint + counted; ")
                            .collect(joining());
        } else if (node instanceof LoopProgram.If test) {
            return restoreStyles() + "EXECUTE " + statement(test.sql()) + " INTO counted; " + keepCount(test.action())
                    + "IF counted = 1 THEN " + write(test.then()) + "ELSE " + write(test.otherwise()) + "END IF; ";
        } else if (node instanceof LoopProgram.ForEach each) {
            String index = "i" + each.action();
            return "FOR " + index + " IN 1 .. GREATEST(" + rowCount(each.action()) + (each.pads() ? ", 1" : "")
                    + ") LOOP "
                    + forVariables(
                            each.action(),
                            variable -> variable.name() + " := " + column(variable) + "[" + index + "]; ")
                    + write(each.body()) + "END LOOP; ";
        } else if (node instanceof LoopProgram.FailIfEmpty check) {
            return "IF " + rowCount(check.action()) + " = 0 THEN RAISE SQLSTATE '" + LoopProgram.NO_DATA
                    + "'; END IF; ";
        } else if (node instanceof LoopProgram.Echo echo) {
            return keep("'" + echo.action() + ":" + echo.variable() + "' || ROW("
                    + program.variables().get(echo.variable()).name() + ")::text");
        } else if (node instanceof LoopProgram.Reset reset) {
            return resetRows(reset.action(), 1)
                    + forVariables(
                            reset.action(), variable -> variable.name() + (reset.zeros() ? " := '0'; " : " := NULL; "));
        } else if (node instanceof LoopProgram.Gather gather) {
            declarations.add("gathered text; ");
            return "gathered := pg_catalog.concat(gathered || ', ', " + joined(gather.row()) + "); ";
        } else if (node instanceof LoopProgram.Insert insert) {
            return "IF gathered IS NOT NULL THEN " + admit(insert.action()) + restoreStyles()
                    + change(insert.action(), PostgresDialect.string(insert.head()) + " || gathered") + "END IF; ";
        }
        return node instanceof LoopProgram.Admit admit
                ? admit(admit.action())
                : "RAISE SQLSTATE '" + LoopProgram.FAILED_CONDITION + "'; ";
    }

    /** Returns SQL that restores the output settings between two steps, as would happen between two round trips. */
    private String restoreStyles() {
        boolean needed = ranSome;
        ranSome = true;
        if (needed) {
            declarations.add("styles text := " + STYLES + "; ");
        }
        return needed ? "IF " + STYLES + " <> styles THEN " + PgBlock.RESTORE_STYLES + "END IF; " : "";
    }

    private static String admit(int action) {
        return "IF " + action + " = ANY (" + PgBlock.argument(0) + "::int[]) THEN " + GIVE_UP + "END IF; ";
    }

    private static String change(int action, String statement) {
        return "EXECUTE " + statement + "; GET DIAGNOSTICS counted = ROW_COUNT; " + keepCount(action);
    }

    private static String keepCount(int action) {
        return keep("'" + action + "+' || counted::text");
    }

    private static String keep(String item) {
        return "parts := pg_catalog.array_append(parts, " + item + "); ";
    }

    private String call(LoopProgram.Call node) {
        int action = node.action();
        PgCall call = new PgCall(node.invocation());
        calls.put(action, call);
        IntFunction<String> texts = index -> text(node.arguments().get(index));
        if (call.isProcedure()) {
            return call.block(texts, values -> take(action, call, values));
        }
        String made = call.call(parameter -> call.argument(parameter, texts));
        if (call.members.isEmpty()) {
            return "PERFORM " + made + "; " + take(action, call, List.of());
        }
        Type first = call.members.get(0).type();
        // An assignment is several times as fast as a query, but would convert a value whose type differs from the
        // variable's.
        if (call.members.size() == 1
                && !call.givesRows
                && !call.routine.declared()
                && !first.sql().isEmpty()
                && first.kind() != Kind.OTHER
                && first.kind() != Kind.COMPOSITE) {
            return "DECLARE given " + first.sql() + " := " + made + "; BEGIN " + take(action, call, List.of("given"))
                    + "END; ";
        }
        List<String> names = names(call.members);
        String query = call.givesRecords()
                ? "SELECT * FROM " + made + " callpipe_call (" + String.join(", ", names) + ")"
                : "SELECT " + made + " AS c0";
        return "DECLARE given record; BEGIN "
                + each(
                        action,
                        call,
                        "given IN " + query,
                        names.stream().map(name -> "given." + name).toList()) + "END; ";
    }

    /** Whether a literal is an integer or has a fraction depends on the row, so exact numbers are read as text. */
    private String query(LoopProgram.Query node) {
        Routine rows = new Routine(
                List.of("query"),
                Routine.Kind.FUNCTION,
                List.of(),
                SqlTypes.table(node.columns(), false),
                true,
                null,
                false);
        PgCall call = new PgCall(new Invocation(rows, List.of(), Hints.NONE, List.of()));
        calls.put(node.action(), call);
        List<String> names = names(node.columns());
        StringBuilder variables = new StringBuilder();
        for (int i = 0; i < names.size(); i++) {
            Type type = node.columns().get(i).type();
            boolean asText = type instanceof Type.Whole
                    || (type instanceof Type.Fractional && type.kind() == Kind.DECIMAL)
                    || type.names().base().equals("void");
            variables
                    .append(names.get(i))
                    .append(' ')
                    .append(asText ? "text" : type.sql())
                    .append("; ");
        }
        return "DECLARE " + variables + "BEGIN "
                + each(node.action(), call, String.join(", ", names) + " IN EXECUTE " + statement(node.sql()), names)
                + "END; ";
    }

    private static List<String> names(List<Field> members) {
        return IntStream.range(0, members.size()).mapToObj(i -> "c" + i).toList();
    }

    private String each(int action, PgCall call, String head, List<String> values) {
        String loop = "FOR " + head + " LOOP " + take(action, call, values) + "END LOOP; ";
        return call.givesRows
                ? resetRows(action, 0) + keep("'" + action + "['") + loop + keep("'" + action + ".'")
                : loop;
    }

    /** Returns SQL that reports a row or a call's values, and stores the values that later steps need. */
    private String take(int action, PgCall call, List<String> values) {
        if (values.isEmpty()) {
            return keep("'" + action + "='");
        }
        String item = "'" + action + (call.givesRows ? "" : "=") + "' || "
                + (call.styled ? PgStyles.exactly(call.record(values)) : call.record(values));
        String report = call.isShort() && program.nodes().stream().noneMatch(LoopProgram.ForEach.class::isInstance)
                ? keep(item)
                : "item := " + item + "; " + PgBlock.keepLongPart();
        return report
                + (call.givesRows ? rowCount(action) + " := " + rowCount(action) + " + 1; " : "")
                + forVariables(action, variable -> {
                    String member = values.get(variable.member());
                    String value = variable.attribute() < 0
                            ? member
                            : "(" + member + ")."
                                    + PostgresDialect.name(call.members
                                            .get(variable.member())
                                            .type()
                                            .attributes()
                                            .get(variable.attribute())
                                            .name());
                    // A cast to text does not always match the type's own output. For example, it trims a char.
                    String printed = "pg_catalog.concat(" + value + ")";
                    String text = variable.type() instanceof Type.Whole
                            ? value + "::text"
                            : "CASE WHEN pg_catalog.num_nulls(" + value + ") = 0 THEN "
                                    + (PgStyles.affect(variable.type()) ? PgStyles.exactly(printed) : printed) + " END";
                    return call.givesRows
                            ? column(variable) + " := pg_catalog.array_append(" + column(variable) + ", " + text + "); "
                            : variable.name() + " := " + text + "; ";
                });
    }

    private String resetRows(int action, int count) {
        return calls.containsKey(action) && calls.get(action).givesRows
                ? rowCount(action) + " := " + count + "; "
                        + forVariables(action, variable -> column(variable) + " := '{}'; ")
                : "";
    }

    private String rowCount(int action) {
        declarations.add("n" + action + " int; ");
        return "n" + action;
    }

    /** Returns the name of the array that holds a variable's values, one for each row. */
    private String column(Variable variable) {
        declarations.add("all_" + variable.name() + " text[]; ");
        return "all_" + variable.name();
    }

    private String forVariables(int action, Function<Variable, String> statement) {
        return program.variablesOf(action).stream().map(statement).collect(joining());
    }

    private String statement(List<Operand> pieces) {
        statements.add(pieces.stream()
                .map(piece -> piece instanceof LoopProgram.Sql plain ? plain.text() : " NULL ")
                .collect(joining()));
        return joined(pieces);
    }

    private static String joined(List<Operand> pieces) {
        return pieces.stream().map(PgProgram::text).collect(joining(" || "));
    }

    private static String text(Operand operand) {
        if (operand instanceof LoopProgram.Slot slot) {
            return PgBlock.argument(slot.index());
        } else if (operand instanceof LoopProgram.Held held) {
            return PgHandover.sql(held);
        } else if (operand instanceof LoopProgram.Literal literal) {
            return "COALESCE(" + literal(literal.value()) + ", " + PostgresDialect.string(literal.ifNull()) + ")";
        }
        return PostgresDialect.string(((LoopProgram.Sql) operand).text());
    }

    /**
     * Returns SQL that writes a variable's value as a literal. Text reaches a statement only in quotes, or through a
     * cast that accepts only a number or a boolean.
     */
    private static String literal(LoopProgram.Held held) {
        Type type = held.type();
        if (PgLoops.isBare(type)) {
            String bare = "'(' || " + text(held) + (type.kind() == Kind.BOOLEAN ? "::boolean" : "::numeric")
                    + "::text || ')'";
            // NaN and the infinities need their quotes.
            return type.kind() != Kind.DECIMAL
                    ? bare
                    : "CASE WHEN " + text(held) + " ~ '[0-9]' THEN " + bare + " ELSE '(' || pg_catalog.quote_literal("
                            + text(held) + ") || '::numeric)' END";
        }
        String quoted = "pg_catalog.quote_literal(" + text(held) + ")";
        return PgScripts.casts(type)
                ? "'(' || " + quoted + " || " + PostgresDialect.string("::" + type.sql() + ")")
                : quoted;
    }

    /** Reads the report item at the scanner's position. */
    Event read(PgScanner items) {
        int action = (int) items.number();
        if (items.skip('+')) {
            return Event.count(action, items.number());
        } else if (items.skip(':')) {
            Type type = program.variables().get((int) items.number()).type();
            @Nullable Object[] value = {PgText.read(items.record().get(0), type)};
            return new Event(action, true, results -> results.row(value));
        }
        PgCall call = requireNonNull(calls.get(action));
        if (items.skip('[')) {
            return new Event(action, false, call::beginRows);
        } else if (items.skip('.')) {
            return new Event(action, true, results -> call.endRows(false, 0, results));
        }
        boolean ends = items.skip('=');
        @Nullable Object[] values = call.values(items, !items.sees('('));
        return new Event(action, ends, ends ? results -> call.done(values, results) : results -> results.row(values));
    }
}
