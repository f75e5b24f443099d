package io.github.callpipe.internal.program;

import io.github.callpipe.catalog.Routine;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Loops;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Obstacle;
import io.github.callpipe.internal.loop.ServerLoop;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.RowProgram;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Combines several parts of a job into one program. A row goes through all the parts before the next row starts. */
final class Chain implements RowProgram {
    private final Route route;
    private final Transactions rules;
    private Hints hints;
    private Batching batching;

    /** The loop is null if rows must run one at a time. */
    private @Nullable ServerLoop loop;

    Chain(Route route, PlanContext context) throws SQLException {
        this.route = route;
        this.rules = context.dialect().transactions();
        this.hints = route.stages().stream()
                .filter(stage -> stage.step().variesByRow())
                .findFirst()
                .map(stage ->
                        route.hints().with(Hint.OPAQUE, "in " + stage.place() + ", each row has a script of its own"))
                .orElseGet(route::hints);
        Scripts scripts = context.connection().scripts();
        Loops loops = scripts.loops();
        this.batching = loops == null ? Batching.POINTLESS : scripts.batching();
        if (loops != null && batching.possible()) {
            try {
                LoopBuilder builder =
                        new LoopBuilder(scripts, loops, context.dialect().literals());
                loop = builder.build(route.inLoop(builder), hints, context.link(), context.dialect());
                takeCareOf(builder.uncertainHandover());
            } catch (Obstacle e) {
                loop = null;
                batching = Batching.impossible(String.valueOf(e.getMessage()));
            }
        }
    }

    /**
     * Callpipe verifies such a value only afterwards, and runs the row again if the server interpreted the value
     * differently. A loop that commits each row may therefore pass the value on only if the steps write nothing.
     */
    private void takeCareOf(@Nullable String uncertainHandover) {
        if (uncertainHandover != null && batching.commitsEachRow()) {
            if (!hints.has(Hint.READS_ONLY)) {
                throw new Obstacle(uncertainHandover);
            }
            hints = hints.also(Hint.CONVERTS_RESULTS, uncertainHandover);
        }
    }

    @Override
    public OutputFields shape() {
        return route.shape();
    }

    @Override
    public Hints hints() {
        return hints;
    }

    @Override
public List<Routine> routines() {
    return route.stages().stream().flatMap(stage -> stage.step().routines().stream()).toList();
}

@Override
public boolean hasParts() {
        return true;
    }

    @Override
    public boolean variesByRow() {
        return route.stages().stream().anyMatch(stage -> stage.step().variesByRow());
    }

    @Override
    public Batching batching() {
        return batching;
    }

    @Override
    public Input ready(Input row) {
        return loop == null ? row : loop.ready(row);
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
        Input first = batch.get(0);
        if (limits.usesLoop(batch.size())) {
            requireNonNull(loop)
                    .run(
                            batch,
                            limits,
                            outcomes,
                            (row, trace, taker) -> new Walk(route, rules, row, trace, taker).run());
        } else if (first.fault() != null) {
            outcomes.failed(first.fault());
        } else {
            // Preparing the row shows the converters the same values as they would have seen in a batch.
            new Walk(route, rules, ready(first), null, outcomes).run();
        }
    }
}
