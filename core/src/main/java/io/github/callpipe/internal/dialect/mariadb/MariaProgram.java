package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.LoopProgram.Variable;
import io.github.callpipe.internal.dialect.Loops.Event;
import io.github.callpipe.internal.shared.Resources;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates a row program to a MariaDB block, and reads the block's report. Each report item is {@code +} and an
 * action's number, followed by one of: {@code +} and a count; a colon, a variable's index and its value; {@code =}, a
 * count and a call's values; or {@code [}, then {@code r} and the values for each row, and finally a dot.
 *
 * <p>The rows that later actions need are kept in one blob, in which each value is preceded by its length in bytes.
 */
final class MariaProgram {
    private static final String TEXT = "LONGTEXT CHARACTER SET utf8mb4";
    private static final String GIVE_UP = "SIGNAL SQLSTATE '" + LoopProgram.GAVE_UP + "'; ";
    private static final int LENGTH_DIGITS = 8;

    final String sql;

    /** These are the schemas of the routines that the program calls. */
    final Set<String> schemas = new TreeSet<>();

    private final LoopProgram program;
    private final Set<String> declarations = new LinkedHashSet<>();
    private final Map<Integer, Routine> routines = new HashMap<>();
    private final Map<Integer, List<Field>> queries = new HashMap<>();

    MariaProgram(LoopProgram program) {
        this.program = program;
        program.variables().forEach(variable -> declare(variable.name(), TEXT));
        String body = write(program.nodes());
        this.sql = "BEGIN " + String.join("", declarations) + body + "SET item = '=''0'''; END;";
    }

    private String declare(String name, String type) {
        declarations.add("DECLARE " + name + " " + type + "; ");
        return name;
    }

    private String write(List<Node> nodes) {
        return nodes.isEmpty() ? "BEGIN END; " : nodes.stream().map(this::write).collect(joining());
    }

    private String write(Node node) {
        if (node instanceof LoopProgram.Call call) {
            return call(call);
        } else if (node instanceof LoopProgram.Query query) {
            return query(query);
        } else if (node instanceof LoopProgram.Change change) {
            return change(change.action(), joined(change.sql()))
                    + program.variablesOf(change.action()).stream()
                            .filter(count -> count.member() == change.member())
                            .map(count -> "SET " + count.name() + " = CAST(" + count.name() + " AS SIGNED) + counted; ")
                            .collect(joining());
        } else if (node instanceof LoopProgram.If test) {
            return execute("CONCAT(" + joined(test.sql()) + ", ' INTO @callpipe_count')")
                    + report(test.action(), '+', ", QUOTE(@callpipe_count)") + "IF @callpipe_count = 1 THEN "
                    + write(test.then()) + "ELSE " + write(test.otherwise()) + "END IF; ";
        } else if (node instanceof LoopProgram.ForEach each) {
            return forEach(each);
        } else if (node instanceof LoopProgram.FailIfEmpty check) {
            // An SQLSTATE of class 02 would be mistaken for the end of a cursor.
            return "IF n" + check.action() + " = 0 THEN SIGNAL SQLSTATE '" + LoopProgram.FAILED_CONDITION
                    + "'; END IF; ";
        } else if (node instanceof LoopProgram.Echo echo) {
            return report(
                    echo.action(),
                    ':',
                    ", QUOTE(" + echo.variable() + "), QUOTE("
                            + program.variables().get(echo.variable()).name() + ")");
        } else if (node instanceof LoopProgram.Reset reset) {
            int action = reset.action();
            return queries.containsKey(action)
                    ? "SET n" + action + " = 1, kept" + action + " = ''; "
                    : "BEGIN "
                            + forVariables(
                                    action,
                                    variable -> "SET " + variable.name() + (reset.zeros() ? " = '0'; " : " = NULL; "))
                            + "END; ";
        } else if (node instanceof LoopProgram.Gather gather) {
            return "IF LENGTH(" + declare("gathered", TEXT) + ") > " + LoopProgram.INSERT_LENGTH + " THEN " + GIVE_UP
                    + "END IF; " + "SET gathered = CONCAT_WS(', ', gathered, " + joined(gather.row()) + "); ";
        } else if (node instanceof LoopProgram.Insert insert) {
            return "IF gathered IS NOT NULL THEN " + admit(insert.action())
                    + change(insert.action(), "CONCAT(" + MariaScripts.inHex(insert.head()) + ", gathered)")
                    + "END IF; ";
        }
        return node instanceof LoopProgram.Admit admit
                ? admit(admit.action())
                : "SIGNAL SQLSTATE '" + LoopProgram.FAILED_CONDITION + "'; ";
    }

    private static String admit(int action) {
        return "IF r.a1 IS NOT NULL AND JSON_CONTAINS(r.a1, '" + action + "') THEN " + GIVE_UP + "END IF; ";
    }

    private static String head(int action, char sort) {
        return "'+''" + action + "''" + sort + "'";
    }

    /**
     * Returns a statement that appends an item to the report.
     *
     * @param parts the SQL of the item's values, each preceded by a comma
     */
    private static String report(int action, char sort, String parts) {
        return "SET report = CONCAT(report, " + head(action, sort) + parts + "); ";
    }

    /**
     * The loop's warning handler saves the update count in {@code counted}, because the handler's own statements reset
     * the server's count.
     */
    private String execute(String statement) {
        return "SET " + declare("next_sql", TEXT) + " = " + statement
                + ", counted = NULL; EXECUTE IMMEDIATE next_sql; ";
    }

    private String change(int action, String statement) {
        return execute(statement) + "SET counted = COALESCE(counted, ROW_COUNT()); "
                + report(action, '+', ", QUOTE(counted)");
    }

    private String call(LoopProgram.Call node) {
        Routine routine = node.invocation().routine();
        routines.put(node.action(), routine);
        schemas.add(routine.schema());
        Function<Parameter, String> given = input -> MariaValues.argument(
                input.type(), text(node.arguments().get(node.invocation().sent().indexOf(input))));
        MariaCall call = new MariaCall(routine);
        // The flattened routine's parameters are renumbered, and have no defaults.
        Function<Parameter, String> argument = p -> p.direction().gives()
                ? "out" + p.position()
                : given.apply(routine.parameters().get(p.position() - 1));
        List<String> values = Stream.concat(
                        Stream.ofNullable(routine.returns()).map(type -> declare("given", TEXT)),
                        routine.outValues().stream()
                                .map(out -> MariaValues.exactText(out.type(), "out" + out.position())))
                .toList();
        boolean counts = routine.returns() == null;
        return "BEGIN "
                + routine.outValues().stream()
                        .map(out -> MariaLoop.declaration(out, given))
                        .collect(joining())
                + (counts ? "SET counted = NULL; " : "") + call.statement(argument, "given", false) + "; "
                + report(
                        node.action(),
                        '=',
                        (counts ? ", QUOTE(COALESCE(counted, ROW_COUNT()))" : ", '''0'''") + quoted(values))
                + forVariables(
                        node.action(),
                        variable -> "SET " + variable.name() + " = " + values.get(variable.member()) + "; ")
                + "END; ";
    }

    private static String quoted(List<String> values) {
        return values.stream().map(value -> ", QUOTE(" + value + ")").collect(joining());
    }

    private String query(LoopProgram.Query node) {
        int action = node.action();
        List<Field> columns = node.columns();
        queries.put(action, columns);
        List<String> names =
                IntStream.range(0, columns.size()).mapToObj(i -> "c" + i).toList();
        List<String> values = IntStream.range(0, columns.size())
                .mapToObj(i -> MariaValues.exactText(columns.get(i).type(), names.get(i)))
                .toList();
        String[] block = Resources.fill(
                        MariaDbDialect.sql("query.sql"),
                        Map.of(
                                "query",
                                "\0",
                                "variables",
                                IntStream.range(0, columns.size())
                                        .mapToObj(i -> "DECLARE " + names.get(i) + " "
                                                + holder(columns.get(i).type()) + "; ")
                                        .collect(joining()),
                                "give up",
                                GIVE_UP,
                                "names",
                                String.join(", ", names),
                                "row",
                                head(action, 'r') + quoted(values),
                                "kept",
                                forVariables(
                                        action,
                                        variable -> ", COALESCE(CONCAT(LPAD(LENGTH(%1$s), %2$d, '0'), %1$s), '%3$s')"
                                                .formatted(
                                                        values.get(variable.member()),
                                                        LENGTH_DIGITS,
                                                        "-".repeat(LENGTH_DIGITS)))))
                .replaceAll("\n +", "\n")
                .split("\0", 2);
        return report(action, '[', "")
                + execute("CONCAT(" + MariaScripts.inHex(block[0]) + ", " + joined(node.sql()) + ", "
                        + MariaScripts.inHex(block[1]) + ")")
                + "SET report = CONCAT(report, @callpipe_report, " + head(action, '.') + "), "
                + declare("n" + action, "INT") + " = @callpipe_count, " + declare("kept" + action, "LONGBLOB")
                + " = @callpipe_kept; ";
    }

    /** Returns the type of a variable that holds any value of a column of this type unchanged. */
    private static String holder(Type type) {
        return type.kind() == Kind.BINARY
                ? "LONGBLOB"
                : type.kind() == Kind.REAL || type.kind() == Kind.DOUBLE
                        ? "DOUBLE"
                        : type.names().base().equals("bit") ? "BIGINT UNSIGNED" : TEXT;
    }

    /** Past the end of the blob, every value is read as null. */
    private String forEach(LoopProgram.ForEach each) {
        int action = each.action();
        String next = """
            SET size = NULLIF(TRIM(LEADING '-' FROM SUBSTRING(kept%1$d, at%1$d, %2$d)), ''),
              %3$s = CONVERT(SUBSTRING(kept%1$d, at%1$d + %2$d, size) USING utf8mb4), at%1$d = at%1$d + %2$d + COALESCE(size, 0);
            """;
        declare("size", "INT");
        return "SET " + declare("at" + action, "INT") + " = 1; FOR i" + action + " IN 1 .. GREATEST(n" + action
                + (each.pads() ? ", 1" : ", 0") + ") DO "
                + forVariables(action, variable -> next.formatted(action, LENGTH_DIGITS, variable.name()))
                + write(each.body()) + "END FOR; ";
    }

    private String forVariables(int action, Function<Variable, String> text) {
        return program.variablesOf(action).stream().map(text).collect(joining());
    }

    private static String joined(List<Operand> pieces) {
        return pieces.stream().map(MariaProgram::text).collect(joining(", ", "CONCAT(", ")"));
    }

    private static String text(Operand operand) {
        if (operand instanceof LoopProgram.Slot slot) {
            return "r.a" + (slot.index() + 1);
        } else if (operand instanceof LoopProgram.Held held) {
            // Outside strict mode, cutting off even a trailing zero raises a note.
            return held.variable().type().kind() == Kind.DECIMAL
                            && held.type().kind().isNumber()
                    ? withoutZeros(plain(held))
                    : plain(held);
        } else if (operand instanceof LoopProgram.Literal literal) {
            return "IF(" + literal.value().variable().name() + " IS NULL, " + MariaScripts.inHex(literal.ifNull())
                    + ", " + literal(literal.value()) + ")";
        }
        return MariaScripts.inHex(((LoopProgram.Sql) operand).text());
    }

    /** Returns the SQL for a variable's text. A number that is used as another type loses the padding of ZEROFILL. */
    private static String plain(LoopProgram.Held held) {
        String text = held.variable().name();
        return held.variable().type().kind().isNumber() && !held.type().kind().isNumber()
                ? "REGEXP_REPLACE(" + text + ", '^0+(?=[0-9])', '')"
                : text;
    }

    private static String withoutZeros(String text) {
        return "IF(LOCATE('.', %1$s) > 0, TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM %1$s)), %1$s)".formatted(text);
    }

    /**
     * Returns SQL that writes a variable's value as a literal. Text reaches a statement only in quotes, in hex, or if
     * it consists only of the characters of a number.
     */
    private static String literal(LoopProgram.Held held) {
        Kind kind = held.type().kind();
        Kind from = held.variable().type().kind();
        String text = held.needsWhole() || from.isTemporal() ? withoutZeros(plain(held)) : plain(held);
        if (kind.isNumber()) {
            return "IF(%1$s REGEXP '^[0-9]+$', %1$s, IF(%1$s REGEXP '^-?[0-9.E+]+$', CONCAT('(', %1$s, ')'), 'NULL'))"
                    .formatted(text);
        } else if (kind == Kind.BOOLEAN) {
            return "IF(" + text + " = '0', '(false)', '(true)')";
        } else if (kind == Kind.BINARY) {
            return "CONCAT('X''', " + text + ", '''')";
        }
        return ("IF(LENGTH(%1$s) > 0 AND LOCATE(X'5C', BINARY %1$s) + LOCATE(X'00', BINARY %1$s) = 0,"
                        + " CONCAT('''', REPLACE(%1$s, '''', ''''''), ''''), CONCAT('_utf8mb4 X''', HEX(%1$s), ''''))")
                .formatted(text);
    }

    /** Reads a report item whose leading {@code +} has already been consumed. */
    Event read(MariaReport report) {
        int action = Integer.parseInt(report.text());
        char sort = report.sort();
        if (sort == '+') {
            return Event.count(action, Long.parseLong(report.text()));
        } else if (sort == ':') {
            Type type = program.variables().get(Integer.parseInt(report.text())).type();
            @Nullable Object[] value = {MariaValues.read(report.next(), type)};
            return new Event(action, true, results -> results.row(value));
        } else if (sort == '=') {
            Routine routine = requireNonNull(routines.get(action));
            long count = Long.parseLong(report.text());
            Object returned = routine.returns() == null ? null : MariaValues.read(report.next(), routine.returns());
            @Nullable
            Object[] outs = values(
                    report, routine.outValues().stream().map(Parameter::field).toList());
            return new Event(action, true, results -> results.done(returned, outs, count));
        }
        List<Field> columns = requireNonNull(queries.get(action));
        if (sort == 'r') {
            @Nullable Object[] row = values(report, columns);
            return new Event(action, false, results -> results.row(row));
        }
        return sort == '[' ? new Event(action, false, results -> results.set(columns)) : Event.count(action, 0);
    }

    private static @Nullable Object[] values(MariaReport report, List<Field> fields) {
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = MariaValues.read(report.next(), fields.get(i).type());
        }
        return values;
    }
}
