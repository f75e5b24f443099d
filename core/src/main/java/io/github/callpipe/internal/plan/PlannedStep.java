package io.github.callpipe.internal.plan;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.StepOutputRules;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.plan.step.ChainableStep;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.plan.step.SqlCondition;
import io.github.callpipe.internal.plan.step.StepPlanner;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A planned step together with its conditions.
 *
 * @param label how messages refer to the step
 * @param needsRow whether an input row fails if the step returns nothing for it
 * @param outputs the fields that the next step receives
 */
public record PlannedStep(
        String label,
        ChainableStep step,
        boolean needsRow,
        @Nullable SqlCondition when,
        StepOutputRules outputRules,
        @Nullable SqlCondition failIf,
        @Nullable SqlCondition keepIf,
        StepInputs outputs) {
    /**
     * Describes what comes before and after a step.
     *
     * @param isLast false if another step will be planned on this step's fields, which must then be known now
     * @param followsWrites whether an earlier step or hook for the same row may create a table
     * @param awaitsHook whether the before-loop hook, which creates objects, has yet to run
     */
    public record StepPosition(boolean isLast, boolean followsWrites, boolean awaitsHook) {}

    /** Plans a step without running anything. Refuses a step that cannot run on these fields. */
    public static PlannedStep plan(
            JobSpec.NamedStep namedStep, StepInputs stepInputs, StepPosition stepPosition, PlanContext context)
            throws SQLException {
        JobErrors.require(
                namedStep.when() == null || !(namedStep.spec() instanceof FieldsSpec fields) || fields.isEmpty(),
                "A fields step gives every row its shape, so it takes no ",
                Setting.WHEN,
                ".");
        SqlCondition when = namedStep.when() == null
                ? null
                : new SqlCondition(Setting.WHEN, namedStep.when(), stepInputs, stepPosition.awaitsHook(), context);
        ChainableStep step = namedStep.spec() instanceof FieldsSpec spec
                ? new FieldsStep(new RowReshaper(
                        spec,
                        stepInputs,
                        new RoutineFinder(context.catalog()),
                        context.spelling().places()))
                : StepPlanner.plan(
                        namedStep.spec(),
                        stepInputs,
                        stepPosition.followsWrites() || stepPosition.awaitsHook(),
                        context);
        if (!stepPosition.isLast() && !step.outputFields().isSettled()) {
            context.notes()
                    .add(MessageText.of(
                            "Step " + namedStep.name() + " may give result columns that only a call can tell.",
                            Setting.FIELD.set("pass them on")));
            step.outputFields().settle();
        }
        StepInputs given = new StepInputs(step.outputFields().fields(), step.origins(), stepInputs.grouped());
        StepOutputRules stepOutputRules = namedStep.outputRules();
        return new PlannedStep(
                "step " + namedStep.name(),
                step,
                namedStep.spec() instanceof SelectSpec select && select.needsRow(stepPosition.isLast()),
                when,
                stepOutputRules,
                planOutputCondition(Setting.FAIL_IF, stepOutputRules.failIf(), step, given, stepPosition, context),
                planOutputCondition(Setting.KEEP_IF, stepOutputRules.keepIf(), step, given, stepPosition, context),
                when == null ? given : outputsOfConditionalStep(given, stepInputs));
    }

    private static @Nullable SqlCondition planOutputCondition(
            Setting setting,
            @Nullable String text,
            ChainableStep step,
            StepInputs given,
            StepPosition stepPosition,
            PlanContext context)
            throws SQLException {
        try {
            return text == null ? null : new SqlCondition(setting, text, given, stepPosition.awaitsHook(), context);
        } catch (CallpipeException e) {
            throw step.outputFields().isSettled()
                    ? e
                    : JobErrors.of(
                            e.code(),
                            e.message(),
                            Setting.FIELD.set("name the result columns, which only a call can tell"));
        }
    }

    /** A field that an INOUT value would replace keeps its original value when the step is skipped. */
    private static StepInputs outputsOfConditionalStep(StepInputs given, StepInputs before) {
        List<FieldOrigin> origins = new ArrayList<>(given.origins());
        for (int i = 0; i < before.origins().size(); i++) {
            if (!origins.get(i).equals(before.origins().get(i))) {
                origins.set(i, new FieldOrigin.ClientDerived("an INOUT value replaces only under a condition"));
            }
        }
        return new StepInputs(given.fields(), origins, given.grouped());
    }

    boolean hasConditions() {
        return when != null || !outputRules.equals(StepOutputRules.NONE);
    }

    public RoutineHints hints() {
        return Stream.of(when, failIf, keepIf)
                .filter(Objects::nonNull)
                .map(SqlCondition::hints)
                .reduce(step.hints(), RoutineHints::merge);
    }

    /**
     * Returns the nodes that run the rest of the route for each row that the step returns and keeps. The keep-if
     * condition also applies to a row for which the step is skipped.
     */
    List<LoopNode> forEachKeptRow(LoopBuilder loop, Supplier<List<LoopNode>> rest) {
        return step.forEachRow(loop, keepIf == null ? rest.get() : keepIf.toLoopNodes(loop, rest, List::of));
    }

    /** Returns the nodes for the step and its conditions, without the nodes that follow for each returned row. */
    List<LoopNode> toLoopNodes(LoopBuilder loop) {
        Supplier<List<LoopNode>> run = () -> {
            List<LoopNode> nodes = new ArrayList<>(step.toLoopNodes(loop));
            if (needsRow) {
                nodes.add(new LoopProgram.FailIfEmptyNode(loop.actionNumber(step)));
            }
            if (failIf != null) {
                nodes.addAll(step.forEachRow(
                        loop, failIf.toLoopNodes(loop, () -> List.of(new LoopProgram.FailNode()), List::of)));
            }
            return nodes;
        };
        return when == null
                ? run.get()
                : when.toLoopNodes(
                        loop,
                        run,
                        () -> step instanceof FieldsStep
                                ? List.of()
                                : List.of(new LoopProgram.ResetResultNode(loop.actionNumber(step), false)));
    }
}
