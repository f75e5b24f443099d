package io.github.callpipe.internal.plan.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ConnectionScoped;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.ArgumentExpression;
import io.github.callpipe.internal.plan.match.OverloadResolver;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.plan.match.RoutineMatch;
import io.github.callpipe.internal.plan.result.ResultMapping;
import io.github.callpipe.internal.plan.row.BatchOutcomeMerger;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.convert.LiteralRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The step that calls a routine. */
final class CallStep extends ResultStep {
    private final CallShape callShape;
    private final RoutineHints routineHints;
    private final ConnectionScoped<RoutineCaller> caller;
    private final BatchSupport batchSupport;
    private final ArgumentBuilder argumentBuilder;

    private CallStep(
            CallShape callShape,
            ArgumentBuilder argumentBuilder,
            StepInputs stepInputs,
            ResultMapping output,
            PlanContext context)
            throws SQLException {
        super(stepInputs, output, context.notes());
        this.callShape = callShape;
        this.routineHints = output.withResultHints(callShape.hints());
        this.argumentBuilder = argumentBuilder;
        this.caller =
                new ConnectionScoped<>(context.link(), () -> context.dialect().caller(context.link(), callShape));
        this.batchSupport = caller.get().batching();
    }

    /** Finds the routine and matches its parameters to the input, or refuses the job. Nothing is run. */
    static CallStep plan(CallSpec spec, StepInputs stepInputs, PlanContext context) throws SQLException {
        LiteralRules literalRules = context.dialect().literals();
        CatalogReader catalog = context.catalog();
        RoutineFinder finder = new RoutineFinder(catalog);
        List<Routine> candidates = candidates(spec, finder);
        RoutineMatch routineMatch =
                OverloadResolver.choose(candidates, spec, argumentTypes(spec, candidates, finder), stepInputs);
        RoutineHints routineHints = catalog.hints(routineMatch.routine());
        ResultSpec results = spec.results();
        Type resultType = results.type() == null ? null : finder.findType(results.type());
        List<Field> listed = listedFields(results, finder);
        ResultMapping output = new ResultMapping(
                routineMatch, stepInputs.fields(), routineHints, results, resultType, listed, literalRules);
        ArgumentBuilder argumentBuilder =
                new ArgumentBuilder(routineMatch.bindings(), stepInputs, literalRules, context.spelling());
        routineMatch
                .bindings()
                .forEach(parameterBinding -> recordParameterTypes(
                        parameterBinding.argument(),
                        parameterBinding.parameter().type(),
                        stepInputs,
                        context));
        List<Field> columns = listed != null
                        && listed.stream().noneMatch(field -> field.type().kind() == Kind.ANY)
                ? listed
                : List.of();
        CallStep step = new CallStep(
                new CallShape(routineMatch.routine(), routineMatch.sentParameters(), routineHints, columns),
                argumentBuilder,
                stepInputs,
                output,
                context);
        routineMatch.notes().forEach(context.notes());
        step.caller.get().notes().forEach(context.notes()::add);
        return step;
    }

    static void prefetchCatalog(CallSpec spec, PlanContext context) throws SQLException {
        RoutineFinder finder = new RoutineFinder(context.catalog());
        for (Routine routine : candidates(spec, finder)) {
            context.catalog().hints(routine);
        }
        if (spec.results().type() != null) {
            finder.findType(spec.results().type());
        }
        listedFields(spec.results(), finder);
    }

    /** The types are looked up only if there are several overloads to choose from. */
    private static List<Type> argumentTypes(CallSpec spec, List<Routine> candidates, RoutineFinder finder)
            throws SQLException {
        List<Type> types = new ArrayList<>();
        for (String name :
                spec.argumentTypes() == null || candidates.size() == 1 ? List.<String>of() : spec.argumentTypes()) {
            types.add(name.equals("*") ? Type.ANY : finder.findType(name));
        }
        return types;
    }

    private static List<Routine> candidates(CallSpec spec, RoutineFinder finder) throws SQLException {
        return spec.params() == null
                ? finder.findOverloads(spec.routine(), spec.kind())
                : List.of(finder.declaredRoutine(spec, spec.params()));
    }

    @Override
    public List<Routine> routines() {
        return List.of(callShape.routine());
    }

    @Override
    public RoutineHints hints() {
        return routineHints;
    }

    @Override
    public BatchSupport batching() {
        return batchSupport;
    }

    @Override
    public WorkRow prepareRow(WorkRow row) {
        try {
            return row.withPrepared(argumentBuilder.buildAll(row));
        } catch (BadValueException e) {
            return row.withPrepared(Failure.of(e));
        }
    }

    @Override
    public KnownArguments knownArguments() {
        return argumentBuilder.knownArguments();
    }

    @Override
    public @Nullable Object[] outputWhenSkipped(WorkRow row) {
        @Nullable Object[] made = super.outputWhenSkipped(row);
        argumentBuilder.convertInOuts(row, made);
        return made;
    }

    @Override
    LoopNode loopNode(LoopBuilder.OperandFactory operandFactory) {
        return new LoopProgram.CallNode(
                operandFactory.number(), callShape, argumentBuilder.toLoopOperands(operandFactory));
    }

    @Override
    public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener)
            throws SQLException {
        List<@Nullable Object[]> calls = new ArrayList<>(batch.size());
        BatchOutcomeMerger rows = new BatchOutcomeMerger(batch, limits, rowOutcomeListener, row -> {
            Object made = (row.prepared() != null ? row : prepareRow(row)).prepared();
            if (made instanceof Object[] call) {
                calls.add(call);
                return null;
            }
            return (Failure) made;
        });
        CallResultHandler callResultHandler = new AssemblingResults(batch.get(0), rowOutcomeListener) {
            @Override
            WorkRow succeeded() {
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
                caller.get().call(calls.get(0), callResultHandler);
            } else if (!calls.isEmpty()) {
                caller.get().callAll(calls, rows.limits(), callResultHandler);
            }
            rows.end();
        }
    }

    private static void recordParameterTypes(
            ArgumentExpression argumentExpression, Type type, StepInputs stepInputs, PlanContext context) {
        if (argumentExpression instanceof ArgumentExpression.FieldArgument one) {
            boolean isOfInput = stepInputs.origins().get(one.field()) instanceof FieldOrigin.KnownUpFront knownUpFront
                    && knownUpFront.variesByRow();
            context.parameterTypesByField()
                    .merge(
                            stepInputs.fields().get(one.field()),
                            isOfInput ? type : Type.ANY,
                            (first, next) -> next.kind() == Kind.TEXT || first.kind() == Kind.ANY ? next : first);
        } else if (argumentExpression instanceof ArgumentExpression.CompositeArgument composite) {
            for (int i = 0; i < composite.attributes().size(); i++) {
                recordParameterTypes(
                        composite.attributes().get(i), type.attributes().get(i).type(), stepInputs, context);
            }
        } else if (argumentExpression instanceof ArgumentExpression.ArrayOfRowsArgument array) {
            recordParameterTypes(array.element(), type.element(), stepInputs, context);
        }
    }
}
