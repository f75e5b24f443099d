package io.github.callpipe.internal.program;

import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Obstacle;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.step.HookScript;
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
 * @param namesSteps whether messages say at which step something happened
 */
record Route(
        @Nullable HookScript before,
        List<Stage> stages,
        @Nullable HookScript after,
        @Nullable OutputTable table,
        Inputs outputs,
        OutputFields shape,
        boolean namesSteps) {

    /**
     * The hint that a statement must run alone is dropped, because the loop decides for itself which statements it can
     * run.
     */
    Hints hints() {
        Stream<Hints> ofSteps =
                stages.stream().map(stage -> namesSteps ? stage.hints().at(stage.place()) : stage.hints());
        Stream<Hints> ofHooks =
                Stream.of(before, after).filter(Objects::nonNull).map(HookScript::hints);
        return Stream.of(ofSteps, ofHooks, Stream.ofNullable(table).map(OutputTable::hints))
                .flatMap(hints -> hints)
                .reduce(Hints::and)
                .orElseThrow()
                .without(Hint.RUNS_ALONE);
    }

    /**
     * Translates the route into the nodes of a server loop.
     *
     * @throws Obstacle if a part cannot be in the loop; the message names that part
     */
    List<Node> inLoop(LoopBuilder loop) {
        List<Node> nodes = new ArrayList<>();
        if (before != null) {
            nodes.addAll(named("hook before-iteration", () -> before.inLoop(loop)));
        }
        nodes.addAll(from(0, loop));
        if (after != null) {
            nodes.addAll(named("hook after-iteration", () -> after.inLoop(loop)));
        }
        if (table != null) {
            nodes.add(table.writer().insertInLoop(loop));
        }
        return nodes;
    }

    private List<Node> from(int index, LoopBuilder loop) {
        if (index == stages.size()) {
            return table == null
                    ? List.of()
                    : named("the output table", () -> table.writer().gatherInLoop(loop, outputs));
        }
        Stage stage = stages.get(index);
        List<Node> nodes = new ArrayList<>(named(stage.place(), () -> stage.inLoop(loop)));
        nodes.addAll(stage.forEachKept(loop, () -> from(index + 1, loop)));
        return nodes;
    }

    private static List<Node> named(String part, Supplier<List<Node>> nodes) {
        try {
            return nodes.get();
        } catch (Obstacle e) {
            throw new Obstacle(part + " cannot be part of a loop in the server: " + e.getMessage());
        }
    }
}
