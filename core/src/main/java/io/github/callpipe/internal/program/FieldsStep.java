package io.github.callpipe.internal.program;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.loop.Trace;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.step.Part;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@code fields} step within a chain of steps. It needs no work from the server. */
record FieldsStep(Reshape reshape) implements Part {
    @Override
    public OutputFields shape() {
        return reshape::fields;
    }

    @Override
    public Hints hints() {
        return reshape.withChecks(Hints.NONE.also(Hint.READS_ONLY, "it calls nothing"));
    }

    @Override
    public Batching batching() {
        return Batching.POSSIBLE;
    }

    @Override
    public List<Origin> origins() {
        return reshape.origins();
    }

    @Override
    public @Nullable Object[] passedOver(Input row) {
        // Only a fields step that changes nothing may have a condition.
        return row.values();
    }

    @Override
    public List<Node> inLoop(LoopBuilder loop) {
        return List.of();
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) {
        outcomes.output(reshape.of(batch.get(0)));
    }

    @Override
    public void replay(Input row, Trace trace, Outcomes outcomes) {
        outcomes.output(reshape.of(row));
    }
}
