package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Type;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Everything that is done to one row, in a form that a dialect translates into a server-side loop. Each action has a
 * number, under which the loop reports the action's results. The server keeps, as text, the values that a later action
 * needs.
 *
 * @param slots the types of the values that are sent for each row. The first value is null, or lists the actions
 *     for which a value was rejected
 * @param variables the values that the server keeps
 */
public record LoopProgram(List<Type> slots, List<Node> nodes, List<Variable> variables, Hints hints) {
    /** This SQLSTATE marks a row that the loop rolled back although the row itself did not fail. */
    public static final String GAVE_UP = "CP001";

    /** This SQLSTATE marks a row for which a failure condition is true. */
    public static final String FAILED_CONDITION = "45Z01";

    /** This SQLSTATE marks a row for which a select found nothing. */
    public static final String NO_DATA = "02000";

    /** No further row is added to an INSERT statement once it has reached this length. */
    public static final int INSERT_LENGTH = 200_000;

    /**
     * A result of an action that the server keeps for later actions.
     *
     * @param member the value's index among a row's columns, among a call's return and OUT values, or among a
     *     script's counts
     * @param attribute the value's index within that member if the member is a composite, and otherwise -1
     */
    public record Variable(int action, int member, int attribute, Type type) {
        public String name() {
            return "v" + action + "_" + member + (attribute < 0 ? "" : "_" + attribute);
        }
    }

    /** An expression that yields text, which is either a value or a fragment of a statement. */
    public sealed interface Operand {}

    public record Slot(int index) implements Operand {}

    /** The value of a variable, read as the given type. */
    public record Held(Variable variable, Type type) implements Operand {
        /**
         * Returns whether a decimal is read as an integer, in which case the server would reject even a fraction of
         * zeros.
         */
        public boolean needsWhole() {
            return type.kind() == Type.Kind.INTEGER && variable.type().kind() == Type.Kind.DECIMAL;
        }
    }

    /** The value of a variable, formatted as {@link Scripts#constant} would format it. */
    public record Literal(Held value, String ifNull) implements Operand {}

    public record Sql(String text) implements Operand {}

    public sealed interface Node {}

    /** @param arguments the arguments, in the order of {@link Invocation#sent} */
    public record Call(int action, Invocation invocation, List<Operand> arguments) implements Node {}

    /** @param writes whether the statement is not a SELECT, but a write that returns the rows it changed */
    public record Query(int action, List<Operand> sql, List<Field> columns, boolean writes) implements Node {}

    /** Runs a statement, reports its update count, and adds the count to the given member of the action's result. */
    public record Change(int action, List<Operand> sql, int member) implements Node {}

    /** Branches on a query that returns 1 or 0, and reports that value as a count. */
    public record If(int action, List<Operand> sql, List<Node> then, List<Node> otherwise) implements Node {}

    /** @param pads whether an empty result is treated as one row of nulls */
    public record ForEach(int action, boolean pads, List<Node> body) implements Node {}

    /** Sets the action's result to a single row of zeros or of nulls. */
    public record Reset(int action, boolean zeros) implements Node {}

    /** Adds a parenthesised row to the rows that the action will insert. */
    public record Gather(int action, List<Operand> row) implements Node {}

    /**
     * Inserts the collected rows, if there are any. It checks the action like {@link Admit}, runs the statement's head
     * followed by the rows, and reports the count.
     */
    public record Insert(int action, String head) implements Node {}

    /** Reports the value of the variable with this index as a result row. */
    public record Echo(int action, int variable) implements Node {}

    /** Abandons the row if the first slot lists the action as having a rejected value. */
    public record Admit(int action) implements Node {}

    /** Fails the row because its failure condition is true. */
    public record Fail() implements Node {}

    /** Fails the row if the action's query returned no row. */
    public record FailIfEmpty(int action) implements Node {}

    public List<Variable> variablesOf(int action) {
        return variables.stream()
                .filter(variable -> variable.action() == action)
                .toList();
    }

    /** Returns the slots as parameters, because a dialect's loop treats each row as a call that takes the slots. */
    public List<Parameter> parameters() {
        return IntStream.range(0, slots.size())
                .mapToObj(i -> new Parameter(i + 1, "", Parameter.Direction.IN, slots.get(i)))
                .toList();
    }
}
