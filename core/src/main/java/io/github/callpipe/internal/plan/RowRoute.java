package io.github.callpipe.internal.plan;

import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.LoopNotPossibleException;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.step.HookScript;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The parts that each row passes through: the before-iteration hook, the stages, the after-iteration hook, and then the
 * output table. Each stage runs once for each row that the previous stage returned.
 *
 * @param outputs the fields that the last stage returns
 * @param namesStepsInMessages whether messages say at which step something happened
 */
record RowRoute(
        @Nullable HookScript before,
        List<PlannedStep> stages,
        @Nullable HookScript after,
        @Nullable OutputTable table,
        StepInputs outputs,
        OutputFields outputFields,
        boolean namesStepsInMessages) {

    /**
     * The hint that a statement must run alone is dropped, because the loop decides for itself which statements it can
     * run.
     */
    RoutineHints hints() {
        Stream<RoutineHints> ofSteps = stages.stream()
                .map(plannedStep -> namesStepsInMessages
                        ? plannedStep.hints().withLocation(plannedStep.label())
                        : plannedStep.hints());
        Stream<RoutineHints> ofHooks =
                Stream.of(before, after).filter(Objects::nonNull).map(HookScript::hints);
        return Stream.of(ofSteps, ofHooks, Stream.ofNullable(table).map(OutputTable::hints))
                .flatMap(hints -> hints)
                .reduce(RoutineHints::merge)
                .orElseThrow()
                .without(RoutineHint.NOT_BATCHABLE);
    }

    /**
     * Translates the route into the nodes of a server loop.
     *
     * @throws LoopNotPossibleException if a part cannot be in the loop; the message names that part
     */
    List<LoopNode> toLoopNodes(LoopBuilder loop) {
        List<LoopNode> nodes = new ArrayList<>();
        if (before != null) {
            nodes.addAll(withPartNameInErrors("hook before-iteration", () -> before.toLoopNodes(loop)));
        }
        nodes.addAll(loopNodesFromStage(0, loop));
        if (after != null) {
            nodes.addAll(withPartNameInErrors("hook after-iteration", () -> after.toLoopNodes(loop)));
        }
        if (table != null) {
            nodes.add(table.writer().insertInLoop(loop));
        }
        return nodes;
    }

    private List<LoopNode> loopNodesFromStage(int index, LoopBuilder loop) {
        if (index == stages.size()) {
            return table == null
                    ? List.of()
                    : withPartNameInErrors(
                            "the output table", () -> table.writer().gatherInLoop(loop, outputs));
        }
        PlannedStep plannedStep = stages.get(index);
        List<LoopNode> nodes =
                new ArrayList<>(withPartNameInErrors(plannedStep.label(), () -> plannedStep.toLoopNodes(loop)));
        nodes.addAll(plannedStep.forEachKeptRow(loop, () -> loopNodesFromStage(index + 1, loop)));
        return nodes;
    }

    private static List<LoopNode> withPartNameInErrors(String part, Supplier<List<LoopNode>> nodes) {
        try {
            return nodes.get();
        } catch (LoopNotPossibleException e) {
            throw new LoopNotPossibleException(part + " cannot be part of a loop in the server: " + e.getMessage());
        }
    }
}
