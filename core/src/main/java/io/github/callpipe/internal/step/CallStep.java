package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.PerConnection;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.plan.Argument;
import io.github.callpipe.internal.plan.Match;
import io.github.callpipe.internal.plan.Overloads;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.result.OutputPlan;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Interleaving;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The step that calls a routine. */
final class CallStep extends ResultStep {
    private final Invocation invocation;
    private final Hints hints;
    private final PerConnection<Caller> caller;
private final Batching batching;
    private final Arguments arguments;

    private CallStep(Invocation invocation, Arguments arguments, Inputs inputs, OutputPlan output, PlanContext context)
            throws SQLException {
        super(inputs, output, context.notes());
        this.invocation = invocation;
        this.hints = output.withChecks(invocation.hints());
        this.arguments = arguments;
        this.caller = new PerConnection<>(context.link(), () -> context.dialect().caller(context.link(), invocation));
this.batching = caller.get().batching();
    }

    /** Finds the routine and matches its parameters to the input, or refuses the job. Nothing is run. */
    static CallStep plan(CallSpec spec, Inputs inputs, PlanContext context) throws SQLException {
        Literals literals = context.dialect().literals();
        CatalogReader catalog = context.catalog();
        RoutineFinder finder = new RoutineFinder(catalog);
        List<Routine> candidates = candidates(spec, finder);
        Match match = Overloads.choose(candidates, spec, types(spec, candidates, finder), inputs);
        Hints hints = catalog.hints(match.routine());
        ResultSpec results = spec.results();
        Type resultType = results.type() == null ? null : finder.type(results.type());
        List<Field> listed = listed(results, finder);
        OutputPlan output = new OutputPlan(match, inputs.fields(), hints, results, resultType, listed, literals);
        Arguments arguments = new Arguments(match.bindings(), inputs, literals, context.spelling());
        match.bindings()
                .forEach(binding ->
                        noteTypes(binding.argument(), binding.parameter().type(), inputs, context));
        List<Field> columns = listed != null
                        && listed.stream().noneMatch(field -> field.type().kind() == Kind.ANY)
                ? listed
                : List.of();
        CallStep step = new CallStep(
                new Invocation(match.routine(), match.sent(), hints, columns), arguments, inputs, output, context);
        match.notes().forEach(context.notes());
        step.caller.get().notes().forEach(context.notes()::add);
        return step;
    }

    static void lookAhead(CallSpec spec, PlanContext context) throws SQLException {
        RoutineFinder finder = new RoutineFinder(context.catalog());
        for (Routine routine : candidates(spec, finder)) {
            context.catalog().hints(routine);
        }
        if (spec.results().type() != null) {
            finder.type(spec.results().type());
        }
        listed(spec.results(), finder);
    }

    /** The types are looked up only if there are several overloads to choose from. */
    private static List<Type> types(CallSpec spec, List<Routine> candidates, RoutineFinder finder) throws SQLException {
        List<Type> types = new ArrayList<>();
        for (String name : spec.types() == null || candidates.size() == 1 ? List.<String>of() : spec.types()) {
            types.add(name.equals("*") ? Type.ANY : finder.type(name));
        }
        return types;
    }

    private static List<Routine> candidates(CallSpec spec, RoutineFinder finder) throws SQLException {
        return spec.params() == null
                ? finder.routines(spec.routine(), spec.kind())
                : List.of(finder.declared(spec, spec.params()));
    }

    @Override
    public List<Routine> routines() {
        return List.of(invocation.routine());
    }

    @Override
    public Hints hints() {
        return hints;
    }

    @Override
    public Batching batching() {
        return batching;
    }

    @Override
    public Input ready(Input row) {
        try {
            return row.readied(arguments.of(row));
        } catch (BadValue e) {
            return row.readied(Failure.of(e));
        }
    }

    @Override
    public KnownArguments knownArguments() {
        return arguments.known();
    }

    @Override
    public @Nullable Object[] passedOver(Input row) {
        @Nullable Object[] made = super.passedOver(row);
        arguments.convertInOuts(row, made);
        return made;
    }

    @Override
    Node node(LoopBuilder.Operands operands) {
        return new LoopProgram.Call(operands.number(), invocation, arguments.inLoop(operands));
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
        List<@Nullable Object[]> calls = new ArrayList<>(batch.size());
        Interleaving rows = new Interleaving(batch, limits, outcomes, row -> {
            Object made = (row.ready() != null ? row : ready(row)).ready();
            if (made instanceof Object[] call) {
                calls.add(call);
                return null;
            }
            return (Failure) made;
        });
        Results results = new Assembling(batch.get(0), outcomes) {
            @Override
            Input succeeded() {
                return rows.succeeded();
            }

            @Override
            public void failed(Failure failure) {
                assembler.close();
                rows.failed(failure);
            }

            @Override
            public void notice(int call, String text) {
                rows.notice(call, text);
            }
        };
        try (assembler) {
            if (!limits.usesLoop(batch.size()) && calls.size() == 1) {
                caller.get().call(calls.get(0), results);
            } else if (!calls.isEmpty()) {
                caller.get().callAll(calls, rows.limits(), results);
            }
            rows.end();
        }
    }

    private static void noteTypes(Argument argument, Type type, Inputs inputs, PlanContext context) {
        if (argument instanceof Argument.OfField one) {
            boolean isOfInput = inputs.origins().get(one.field()) instanceof Origin.Known known && known.ofInput();
            context.bound()
                    .merge(
                            inputs.fields().get(one.field()),
                            isOfInput ? type : Type.ANY,
                            (first, next) -> next.kind() == Kind.TEXT || first.kind() == Kind.ANY ? next : first);
        } else if (argument instanceof Argument.Attributes composite) {
            for (int i = 0; i < composite.attributes().size(); i++) {
                noteTypes(
                        composite.attributes().get(i), type.attributes().get(i).type(), inputs, context);
            }
        } else if (argument instanceof Argument.EachRow array) {
            noteTypes(array.element(), type.element(), inputs, context);
        }
    }
}
