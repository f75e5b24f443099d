package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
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
public record LoopProgram(List<Type> slots, List<LoopNode> nodes, List<LoopVariable> variables, RoutineHints hints) {
    /** This SQLSTATE marks a row that the loop rolled back although the row itself did not fail. */
    public static final String ABANDONED_STATE = "CP001";

    /** This SQLSTATE marks a row for which a failure condition is true. */
    public static final String FAILED_CONDITION_STATE = "45Z01";

    /** This SQLSTATE marks a row for which a select found nothing. */
    public static final String NO_DATA_STATE = "02000";

    /** No further row is added to an INSERT statement once it has reached this length. */
    public static final int INSERT_LENGTH_LIMIT = 200_000;

    /**
     * A result of an action that the server keeps for later actions.
     *
     * @param member the value's index among a row's columns, among a call's return and OUT values, or among a
     *     script's counts
     * @param attribute the value's index within that member if the member is a composite, and otherwise -1
     */
    public record LoopVariable(int action, int member, int attribute, Type type) {
        public String name() {
            return "v" + action + "_" + member + (attribute < 0 ? "" : "_" + attribute);
        }
    }

    /** An expression that yields text, which is either a value or a fragment of a statement. */
    public sealed interface LoopOperand {}

    public record SlotOperand(int index) implements LoopOperand {}

    /** The value of a variable, read as the given type. */
    public record VariableOperand(LoopVariable variable, Type type) implements LoopOperand {
        /**
         * Returns whether a decimal is read as an integer, in which case the server would reject even a fraction of
         * zeros.
         */
        public boolean isDecimalReadAsInteger() {
            return type.kind() == Type.Kind.INTEGER && variable.type().kind() == Type.Kind.DECIMAL;
        }
    }

    /** The value of a variable, formatted as {@link ScriptSupport#toSqlLiteral} would format it. */
    public record LiteralOperand(VariableOperand value, String ifNull) implements LoopOperand {}

    public record SqlOperand(String text) implements LoopOperand {}

    public sealed interface LoopNode {}

    /** @param arguments the arguments, in the order of {@link CallShape#sentParameters} */
    public record CallNode(int action, CallShape invocation, List<LoopOperand> arguments) implements LoopNode {}

    /** @param writes whether the statement is not a SELECT, but a write that returns the rows it changed */
    public record QueryNode(int action, List<LoopOperand> sql, List<Field> columns, boolean writes)
            implements LoopNode {}

    /** Runs a statement, reports its update count, and adds the count to the given member of the action's result. */
    public record UpdateNode(int action, List<LoopOperand> sql, int member) implements LoopNode {}

    /** Branches on a query that returns 1 or 0, and reports that value as a count. */
    public record IfNode(int action, List<LoopOperand> sql, List<LoopNode> then, List<LoopNode> otherwise)
            implements LoopNode {}

    /** @param padsEmptyResult whether an empty result is treated as one row of nulls */
    public record ForEachNode(int action, boolean padsEmptyResult, List<LoopNode> body) implements LoopNode {}

    /** Sets the action's result to a single row of zeros or of nulls. */
    public record ResetResultNode(int action, boolean zeros) implements LoopNode {}

    /** Adds a parenthesised row to the rows that the action will insert. */
    public record CollectRowNode(int action, List<LoopOperand> row) implements LoopNode {}

    /**
     * Inserts the collected rows, if there are any. It checks the action like {@link AbandonIfBadValueNode}, runs the statement's head
     * followed by the rows, and reports the count.
     */
    public record InsertNode(int action, String head) implements LoopNode {}

    /** Reports the value of the variable with this index as a result row. */
    public record ReportVariableNode(int action, int variable) implements LoopNode {}

    /** Abandons the row if the first slot lists the action as having a rejected value. */
    public record AbandonIfBadValueNode(int action) implements LoopNode {}

    /** Fails the row because its failure condition is true. */
    public record FailNode() implements LoopNode {}

    /** Fails the row if the action's query returned no row. */
    public record FailIfEmptyNode(int action) implements LoopNode {}

    public List<LoopVariable> variablesOf(int action) {
        return variables.stream()
                .filter(loopVariable -> loopVariable.action() == action)
                .toList();
    }

    /** Returns the slots as parameters, because a dialect's loop treats each row as a call that takes the slots. */
    public List<Parameter> parameters() {
        return IntStream.range(0, slots.size())
                .mapToObj(i -> new Parameter(i + 1, "", Parameter.Direction.IN, slots.get(i)))
                .toList();
    }
}
