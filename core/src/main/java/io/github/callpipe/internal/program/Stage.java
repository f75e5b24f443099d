package io.github.callpipe.internal.program;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.Sequel;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.Condition;
import io.github.callpipe.internal.step.Part;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.Steps;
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
 * @param place how messages refer to the step
 * @param needsRow whether an input row fails if the step returns nothing for it
 * @param outputs the fields that the next step receives
 */
public record Stage(
        String place,
        Part step,
        boolean needsRow,
        @Nullable Condition when,
        Sequel sequel,
        @Nullable Condition failIf,
        @Nullable Condition keepIf,
        Inputs outputs) {
    /**
     * Describes what comes before and after a step.
     *
     * @param isLast false if another step will be planned on this step's fields, which must then be known now
     * @param followsWrites whether an earlier step or hook for the same row may create a table
     * @param awaitsHook whether the before-loop hook, which creates objects, has yet to run
     */
    public record Position(boolean isLast, boolean followsWrites, boolean awaitsHook) {}

    /** Plans a step without running anything. Refuses a step that cannot run on these fields. */
    public static Stage plan(JobSpec.Named named, Inputs inputs, Position position, PlanContext context)
            throws SQLException {
        Problem.require(
                named.when() == null || !(named.spec() instanceof FieldsSpec fields) || fields.isEmpty(),
                "A fields step gives every row its shape, so it takes no ",
                Setting.WHEN,
                ".");
        Condition when = named.when() == null
                ? null
                : new Condition(Setting.WHEN, named.when(), inputs, position.awaitsHook(), context);
        Part step = named.spec() instanceof FieldsSpec spec
                ? new FieldsStep(new Reshape(
                        spec,
                        inputs,
                        new RoutineFinder(context.catalog()),
                        context.spelling().places()))
                : Steps.plan(named.spec(), inputs, position.followsWrites() || position.awaitsHook(), context);
        if (!position.isLast() && !step.shape().isSettled()) {
            context.notes()
                    .add(Text.of(
                            "Step " + named.name() + " may give result columns that only a call can tell.",
                            Setting.FIELD.set("pass them on")));
            step.shape().settle();
        }
        Inputs given = new Inputs(step.shape().fields(), step.origins(), inputs.grouped());
        Sequel sequel = named.sequel();
        return new Stage(
                "step " + named.name(),
                step,
                named.spec() instanceof SelectSpec select && select.needsRow(position.isLast()),
                when,
                sequel,
                after(Setting.FAIL_IF, sequel.failIf(), step, given, position, context),
                after(Setting.KEEP_IF, sequel.keepIf(), step, given, position, context),
                when == null ? given : unlessPassedOver(given, inputs));
    }

    private static @Nullable Condition after(
            Setting setting, @Nullable String text, Part step, Inputs given, Position position, PlanContext context)
            throws SQLException {
        try {
            return text == null ? null : new Condition(setting, text, given, position.awaitsHook(), context);
        } catch (CallpipeException e) {
            throw step.shape().isSettled()
                    ? e
                    : Problem.of(
                            e.code(),
                            e.message(),
                            Setting.FIELD.set("name the result columns, which only a call can tell"));
        }
    }

    /** A field that an INOUT value would replace keeps its original value when the step is skipped. */
    private static Inputs unlessPassedOver(Inputs given, Inputs before) {
        List<Origin> origins = new ArrayList<>(given.origins());
        for (int i = 0; i < before.origins().size(); i++) {
            if (!origins.get(i).equals(before.origins().get(i))) {
                origins.set(i, new Origin.Hidden("an INOUT value replaces only under a condition"));
            }
        }
        return new Inputs(given.fields(), origins, given.grouped());
    }

    boolean hasConditions() {
        return when != null || !sequel.equals(Sequel.NONE);
    }

    public Hints hints() {
        return Stream.of(when, failIf, keepIf)
                .filter(Objects::nonNull)
                .map(Condition::hints)
                .reduce(step.hints(), Hints::and);
    }

    /**
     * Returns the nodes that run the rest of the route for each row that the step returns and keeps. The keep-if
     * condition also applies to a row for which the step is skipped.
     */
    List<Node> forEachKept(LoopBuilder loop, Supplier<List<Node>> rest) {
        return step.forEachRow(loop, keepIf == null ? rest.get() : keepIf.inLoop(loop, rest, List::of));
    }

    /** Returns the nodes for the step and its conditions, without the nodes that follow for each returned row. */
    List<Node> inLoop(LoopBuilder loop) {
        Supplier<List<Node>> run = () -> {
            List<Node> nodes = new ArrayList<>(step.inLoop(loop));
            if (needsRow) {
                nodes.add(new LoopProgram.FailIfEmpty(loop.number(step)));
            }
            if (failIf != null) {
                nodes.addAll(
                        step.forEachRow(loop, failIf.inLoop(loop, () -> List.of(new LoopProgram.Fail()), List::of)));
            }
            return nodes;
        };
        return when == null
                ? run.get()
                : when.inLoop(
                        loop,
                        run,
                        () -> step instanceof FieldsStep
                                ? List.of()
                                : List.of(new LoopProgram.Reset(loop.number(step), false)));
    }
}
