package io.github.callpipe.internal.plan.loop;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.ConnectionScoped;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.LoopProgram.LoopOperand;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.ServerLoopSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Collects what the steps of a job need in order to run as one loop in the server. Its methods throw {@link LoopNotPossibleException}
 * for anything that a loop cannot do.
 */
public final class LoopBuilder {
    private final ScriptSupport scriptSupport;
    private final ServerLoopSupport serverLoopSupport;
    private final LiteralRules literalRules;
    private final IdentityHashMap<Object, LoopAction> actions = new IdentityHashMap<>();
    private final List<Type> slotTypes = new ArrayList<>(List.of(Type.array("refused", Type.BIGINT)));
    private final List<LoopProgram.LoopVariable> variables = new ArrayList<>();

    private @Nullable String uncertainServerCast;

    public LoopBuilder(ScriptSupport scriptSupport, ServerLoopSupport serverLoopSupport, LiteralRules literalRules) {
        this.literalRules = literalRules;
        this.scriptSupport = scriptSupport;
        this.serverLoopSupport = serverLoopSupport;
    }

    /**
     * Adds an action, and returns the factory for its operands.
     *
     * @param owner the step, condition, hook or table that identifies the action from now on
     */
    public OperandFactory addAction(Object owner, StepInputs stepInputs) {
        LoopAction action = new LoopAction(actions.size(), stepInputs);
        actions.put(owner, action);
        return new OperandFactory(owner, action);
    }

    public int actionNumber(Object owner) {
        return requireNonNull(actions.get(owner)).number;
    }

    public void requireRunnableInLoop(SqlStatement command) {
        if (!serverLoopSupport.supportsStatement(command)) {
            throw new LoopNotPossibleException("its statement on line " + command.line() + " cannot run inside a loop");
        }
    }

    /**
     * Describes a value that the server might pass on differently than Callpipe would, so that it can only be checked
     * afterwards. Returns null if there is no such value.
     */
    public @Nullable String uncertainServerCast() {
        return uncertainServerCast;
    }

    public ServerLoop build(List<LoopNode> nodes, RoutineHints routineHints, TrackedConnection link, Dialect dialect)
            throws SQLException {
        LoopProgram program = new LoopProgram(List.copyOf(slotTypes), nodes, List.copyOf(variables), routineHints);
        return new ServerLoop(
                new ConnectionScoped<>(
                        link,
                        () -> requireNonNull(dialect.scripts(link).loops()).compile(program)),
                actions,
                slotTypes.size());
    }

    /**
     * Creates the operands of one action. Each function passed to this class is called with the row as the action
     * receives it.
     */
    public final class OperandFactory {
        private final LoopAction action;

        private final Object owner;

        private OperandFactory(Object owner, LoopAction action) {
            this.owner = owner;
            this.action = action;
        }

        public int number() {
            return action.number;
        }

        /**
         * Returns the nodes, preceded by their echoes and by a check that Callpipe refused none of the action's values.
         */
        public List<LoopNode> withValueChecks(List<LoopNode> nodes) {
            nodes.stream()
                    .map(serverLoopSupport::unsupportedReason)
                    .filter(Objects::nonNull)
                    .forEach(why -> {
                        throw new LoopNotPossibleException(why);
                    });
            return withEchoes(
                    action.slots.isEmpty()
                            ? nodes
                            : Stream.concat(
                                            Stream.of(new LoopProgram.AbandonIfBadValueNode(action.number)),
                                            nodes.stream())
                                    .toList());
        }

        /** Returns the nodes, preceded by the echoes that {@link RowTrace#verifyServerValues} needs. */
        public List<LoopNode> withEchoes(List<LoopNode> nodes) {
            return Stream.concat(action.echoes.stream(), nodes.stream()).toList();
        }

        /** Returns an operand that Callpipe computes from these fields and sends to the server. */
        public LoopOperand clientValue(
                Collection<Integer> fields, Type type, Function<WorkRow, @Nullable Object> make) {
            for (int field : fields) {
                if (!(action.inputs.origins().get(field) instanceof FieldOrigin.KnownUpFront)) {
                    throw new LoopNotPossibleException(
                            "it needs the result " + fieldName(field) + " inside a larger value");
                }
            }
            action.slots.add(new LoopAction.ComputedSlot(slotTypes.size(), make));
            slotTypes.add(type);
            return new LoopProgram.SlotOperand(slotTypes.size() - 1);
        }

        /** Returns an operand for a field's value, converted to the type. */
        public LoopOperand fieldValue(int field, Type type, Function<WorkRow, @Nullable Object> convert) {
            return isKnown(field)
                    ? clientValue(List.of(), type, convert)
                    : serverValue(field, type, convert, converted -> true);
        }

        /** Returns an operand for a field's value, converted to the type and written as an SQL literal. */
        public LoopOperand fieldLiteral(
                int field, Type type, String ifNull, Function<WorkRow, @Nullable Object> convert) {
            if (isKnown(field)) {
                return clientValue(List.of(), Type.TEXT, row -> toSqlLiteral(convert.apply(row), type, ifNull));
            }
            LoopProgram.VariableOperand variableOperand = serverValue(
                    field, type, convert, converted -> serverLoopSupport.formatsLiteralIdentically(converted, type));
            if (!serverLoopSupport.canFormatLiteral(type)) {
                throw new LoopNotPossibleException("the server cannot write the result " + fieldName(field) + ", a "
                        + type.name() + ", exactly into its SQL");
            }
            return new LoopProgram.LiteralOperand(variableOperand, ifNull);
        }

        /**
         * Formats a value for a function that is passed to {@link #clientValue}. If the value is too long for a literal, its
         * row runs alone.
         */
        public String toSqlLiteral(@Nullable Object value, Type type, String ifNull) {
            String constant = value == null ? ifNull : scriptSupport.toSqlLiteral(value, type);
            if (constant == null) {
                throw new RowTrace.LoopDivergedException();
            }
            return constant;
        }

        private boolean isKnown(int field) {
            return action.inputs.origins().get(field) instanceof FieldOrigin.KnownUpFront;
        }

        private LoopProgram.VariableOperand serverValue(
                int field, Type type, Function<WorkRow, @Nullable Object> convert, Predicate<Object> alike) {
            FieldOrigin fieldOrigin = action.inputs.origins().get(field);
            if (!(fieldOrigin instanceof FieldOrigin.ServerResult serverResult)) {
                throw new LoopNotPossibleException(
                        "it needs " + fieldName(field) + ", which " + ((FieldOrigin.ClientDerived) fieldOrigin).why());
            } else if (!ServerCastRules.canCastOnServer(serverResult.type(), type)) {
                throw new LoopNotPossibleException("it needs the result " + fieldName(field) + " converted from "
                        + serverResult.type().name() + " to " + type.name());
            }
            LoopProgram.LoopVariable loopVariable = new LoopProgram.LoopVariable(
                    LoopBuilder.this.actionNumber(serverResult.step()),
                    serverResult.member(),
                    serverResult.attribute(),
                    serverResult.type());
            if (!variables.contains(loopVariable)) {
                variables.add(loopVariable);
            }
            if (serverResult.keepsText() && serverLoopSupport.castsExactly(serverResult.type(), type)) {
                // If the server refused the value, converting it here produces the error message.
                action.serverCastChecks.add((row, rowTrace) -> {
                    if (rowTrace.hasFailed()) {
                        Object unused = convert.apply(row);
                    }
                    return true;
                });
                return new LoopProgram.VariableOperand(loopVariable, type);
            }
            uncertainServerCast = "Callpipe must check the result " + fieldName(field)
                    + " before a later step takes it as " + type.name();
            // If the field no longer holds the server's original value, the server reports that value in an echo.
            ValueConverter directly = new ValueConverter(serverResult.type(), type, literalRules);
            if (serverResult.converted()) {
                action.echoes.add(new LoopProgram.ReportVariableNode(action.number, variables.indexOf(loopVariable)));
            }
            action.serverCastChecks.add((row, rowTrace) -> {
                Object value = serverResult.converted() ? rowTrace.replayEcho(owner) : row.values()[field];
                Object sent = convert.apply(row);
                if (value == null || sent == null) {
                    return value == null && sent == null;
                }
                Object read = serverResult.converted() ? directly.convert(value) : sent;
                return ServerCastRules.castMatchesConversion(value, serverResult.type(), read, type)
                        && ServerCastRules.isSameValue(read, sent, type)
                        && alike.test(sent);
            });
            return new LoopProgram.VariableOperand(loopVariable, type);
        }

        private String fieldName(int field) {
            return action.inputs.fields().get(field).name();
        }
    }
}
