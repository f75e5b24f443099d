package io.github.callpipe.internal.loop;

import io.github.callpipe.internal.dialect.PerConnection;
import java.sql.SQLException;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Dialect;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.Loops;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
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
 * Collects what the steps of a job need in order to run as one loop in the server. Its methods throw {@link Obstacle}
 * for anything that a loop cannot do.
 */
public final class LoopBuilder {
    private final Scripts scripts;
    private final Loops loops;
    private final Literals literals;
    private final IdentityHashMap<Object, Action> actions = new IdentityHashMap<>();
    private final List<Type> slots = new ArrayList<>(List.of(Type.array("refused", Type.BIGINT)));
    private final List<LoopProgram.Variable> variables = new ArrayList<>();

    private @Nullable String uncertainHandover;

    public LoopBuilder(Scripts scripts, Loops loops, Literals literals) {
        this.literals = literals;
        this.scripts = scripts;
        this.loops = loops;
    }

    /**
     * Adds an action, and returns the factory for its operands.
     *
     * @param owner the step, condition, hook or table that identifies the action from now on
     */
    public Operands action(Object owner, Inputs inputs) {
        Action action = new Action(actions.size(), inputs);
        actions.put(owner, action);
        return new Operands(owner, action);
    }

    public int number(Object owner) {
        return requireNonNull(actions.get(owner)).number;
    }

    public void require(Command command) {
        if (!loops.carries(command)) {
            throw new Obstacle("its statement on line " + command.line() + " cannot run inside a loop");
        }
    }

    /**
     * Describes a value that the server might pass on differently than Callpipe would, so that it can only be checked
     * afterwards. Returns null if there is no such value.
     */
    public @Nullable String uncertainHandover() {
        return uncertainHandover;
    }

    public ServerLoop build(List<Node> nodes, Hints hints, Link link, Dialect dialect) throws SQLException {
        LoopProgram program = new LoopProgram(List.copyOf(slots), nodes, List.copyOf(variables), hints);
        return new ServerLoop(new PerConnection<>(link, () -> requireNonNull(dialect.scripts(link).loops()).loop(program)), actions, slots.size());
    }

    /**
     * Creates the operands of one action. Each function passed to this class is called with the row as the action
     * receives it.
     */
    public final class Operands {
        private final Action action;

        private final Object owner;

        private Operands(Object owner, Action action) {
            this.owner = owner;
            this.action = action;
        }

        public int number() {
            return action.number;
        }

        /**
         * Returns the nodes, preceded by their echoes and by a check that Callpipe refused none of the action's values.
         */
        public List<Node> admitting(List<Node> nodes) {
            nodes.stream().map(loops::obstacle).filter(Objects::nonNull).forEach(why -> {
                throw new Obstacle(why);
            });
            return confirming(
                    action.slots.isEmpty()
                            ? nodes
                            : Stream.concat(Stream.of(new LoopProgram.Admit(action.number)), nodes.stream())
                                    .toList());
        }

        /** Returns the nodes, preceded by the echoes that {@link Trace#confirm} needs. */
        public List<Node> confirming(List<Node> nodes) {
            return Stream.concat(action.echoes.stream(), nodes.stream()).toList();
        }

        /** Returns an operand that Callpipe computes from these fields and sends to the server. */
        public Operand made(Collection<Integer> fields, Type type, Function<Input, @Nullable Object> make) {
            for (int field : fields) {
                if (!(action.inputs.origins().get(field) instanceof Origin.Known)) {
                    throw new Obstacle("it needs the result " + name(field) + " inside a larger value");
                }
            }
            action.slots.add(new Action.Slot(slots.size(), make));
            slots.add(type);
            return new LoopProgram.Slot(slots.size() - 1);
        }

        /** Returns an operand for a field's value, converted to the type. */
        public Operand value(int field, Type type, Function<Input, @Nullable Object> convert) {
            return isKnown(field) ? made(List.of(), type, convert) : held(field, type, convert, converted -> true);
        }

        /** Returns an operand for a field's value, converted to the type and written as an SQL literal. */
        public Operand literal(int field, Type type, String ifNull, Function<Input, @Nullable Object> convert) {
            if (isKnown(field)) {
                return made(List.of(), Type.TEXT, row -> constant(convert.apply(row), type, ifNull));
            }
            LoopProgram.Held held = held(field, type, convert, converted -> loops.writesAlike(converted, type));
            if (!loops.writes(type)) {
                throw new Obstacle("the server cannot write the result " + name(field) + ", a " + type.name()
                        + ", exactly into its SQL");
            }
            return new LoopProgram.Literal(held, ifNull);
        }

        /**
         * Formats a value for a function that is passed to {@link #made}. If the value is too long for a literal, its
         * row runs alone.
         */
        public String constant(@Nullable Object value, Type type, String ifNull) {
            String constant = value == null ? ifNull : scripts.constant(value, type);
            if (constant == null) {
                throw new Trace.Diverged();
            }
            return constant;
        }

        private boolean isKnown(int field) {
            return action.inputs.origins().get(field) instanceof Origin.Known;
        }

        private LoopProgram.Held held(
                int field, Type type, Function<Input, @Nullable Object> convert, Predicate<Object> alike) {
            Origin origin = action.inputs.origins().get(field);
            if (!(origin instanceof Origin.Given given)) {
                throw new Obstacle("it needs " + name(field) + ", which " + ((Origin.Hidden) origin).why());
            } else if (!Handover.isPossible(given.type(), type)) {
                throw new Obstacle("it needs the result " + name(field) + " converted from "
                        + given.type().name() + " to " + type.name());
            }
            LoopProgram.Variable variable = new LoopProgram.Variable(
                    LoopBuilder.this.number(given.step()), given.member(), given.attribute(), given.type());
            if (!variables.contains(variable)) {
                variables.add(variable);
            }
            if (given.keepsText() && loops.handsOverExactly(given.type(), type)) {
                // If the server refused the value, converting it here produces the error message.
                action.handovers.add((row, trace) -> {
                    if (trace.hasFailed()) {
                        Object unused = convert.apply(row);
                    }
                    return true;
                });
                return new LoopProgram.Held(variable, type);
            }
            uncertainHandover =
                    "Callpipe must check the result " + name(field) + " before a later step takes it as " + type.name();
            // If the field no longer holds the server's original value, the server reports that value in an echo.
            Converter directly = new Converter(given.type(), type, literals);
            if (given.converted()) {
                action.echoes.add(new LoopProgram.Echo(action.number, variables.indexOf(variable)));
            }
            action.handovers.add((row, trace) -> {
                Object value = given.converted() ? trace.echo(owner) : row.values()[field];
                Object sent = convert.apply(row);
                if (value == null || sent == null) {
                    return value == null && sent == null;
                }
                Object read = given.converted() ? directly.convert(value) : sent;
                return Handover.isFaithful(value, given.type(), read, type)
                        && Handover.isSame(read, sent, type)
                        && alike.test(sent);
            });
            return new LoopProgram.Held(variable, type);
        }

        private String name(int field) {
            return action.inputs.fields().get(field).name();
        }
    }
}
