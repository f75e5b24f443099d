package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Type;
import java.util.List;
import java.util.stream.IntStream;

/**
 * All that is done to one row, for a dialect to write as its server's loop. Each action has a number, under which it
 * reports what it gave. The server keeps, as text, those of the values that a later action needs.
 *
 * @param slots the types of the values that are sent for each row. The first is null, or lists the actions for which
 *     a value was refused
 * @param variables the values that are kept
 */
public record LoopProgram(List<Type> slots, List<Node> nodes, List<Variable> variables, Hints hints) {
    /** The SQLSTATE of a row that the loop has undone without a failure of its own. */
    public static final String GAVE_UP = "CP001";

    /** The SQLSTATE of a row for which a condition of failure is true. */
    public static final String FAILED_CONDITION = "45Z01";

    /** The SQLSTATE of a row for which a select has found nothing. */
    public static final String NO_DATA = "02000";

    /** A statement that inserts rows takes no further one once it is this long. */
    public static final int INSERT_LENGTH = 200_000;

    /**
     * @param member its place among the columns of a row; among a call's result and OUT values; or among a script's counts
     * @param attribute its place in that member, if that is a composite; else -1
     */
    public record Variable(int action, int member, int attribute, Type type) {
        public String name() {
            return "v" + action + "_" + member + (attribute < 0 ? "" : "_" + attribute);
        }
    }

    /** Gives text: that of a value, or a piece of a statement. */
    public sealed interface Operand {}

    public record Slot(int index) implements Operand {}

    /** A kept value, to be read as this type. */
    public record Held(Variable variable, Type type) implements Operand {
        /** Whether the server would refuse a fraction of zeros. */
        public boolean needsWhole() {
            return type.kind() == Type.Kind.INTEGER && variable.type().kind() == Type.Kind.DECIMAL;
        }
    }

    /** A kept value as {@link Scripts#constant} would write it. */
    public record Literal(Held value, String ifNull) implements Operand {}

    public record Sql(String text) implements Operand {}

    public sealed interface Node {}

    /** @param arguments in the order of {@link Invocation#sent} */
    public record Call(int action, Invocation invocation, List<Operand> arguments) implements Node {}

    /** @param writes whether it is no SELECT, but returns what it changed */
    public record Query(int action, List<Operand> sql, List<Field> columns, boolean writes) implements Node {}

    /** Runs a statement, reports its count, and adds that to the member. */
    public record Change(int action, List<Operand> sql, int member) implements Node {}

    /** Runs a query that gives 1 or 0, and reports that as a count. */
    public record If(int action, List<Operand> sql, List<Node> then, List<Node> otherwise) implements Node {}

    /** @param pads whether no rows stand for one row of nulls */
    public record ForEach(int action, boolean pads, List<Node> body) implements Node {}

    /** Lets the action have given one row: of zeros, or else of nulls. */
    public record Reset(int action, boolean zeros) implements Node {}

    /** Adds a row in brackets to those that the action is to insert. */
    public record Gather(int action, List<Operand> row) implements Node {}

    /** If any rows were gathered: admits the action, runs the head with them, and reports the count. */
    public record Insert(int action, String head) implements Node {}

    /** Reports the value of the variable at this place in the list, as a row. */
    public record Echo(int action, int variable) implements Node {}

    /** Gives up if the first slot lists the action. */
    public record Admit(int action) implements Node {}

    /** Fails the row for its condition. */
    public record Fail() implements Node {}

    /** Fails the row if the action's query has given no row. */
    public record FailIfEmpty(int action) implements Node {}

    public List<Variable> variablesOf(int action) {
        return variables.stream()
                .filter(variable -> variable.action() == action)
                .toList();
    }

    /** To a dialect's loop, a row is a call that takes the slots. */
    public List<Parameter> parameters() {
        return IntStream.range(0, slots.size())
                .mapToObj(i -> new Parameter(i + 1, "", Parameter.Direction.IN, slots.get(i)))
                .toList();
    }
}
