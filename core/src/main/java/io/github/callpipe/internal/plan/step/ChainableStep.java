package io.github.callpipe.internal.plan.step;

import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.RowTrace;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A step that can be one part of a longer program, including a loop in the server. */
public interface ChainableStep extends RowProgram {
    /** Returns where each of the step's output fields comes from. */
    List<FieldOrigin> origins();

    default KnownArguments knownArguments() {
        return KnownArguments.NONE;
    }

    /** Returns the row that is passed on when the step does not run. */
    @Nullable
    Object[] outputWhenSkipped(WorkRow row);

    /**
     * Translates the step into the nodes of a server loop.
     *
     * @throws Obstacle if the step cannot be part of the loop
     */
    List<LoopNode> toLoopNodes(LoopBuilder loop);

    /** Returns the nodes that run the remaining nodes once for each row that the step returned. */
    default List<LoopNode> forEachRow(LoopBuilder loop, List<LoopNode> rest) {
        return rest;
    }

    /** Works like {@link #run} for one row, but takes the server's results from the trace. */
    void replay(WorkRow row, RowTrace rowTrace, RowOutcomeListener rowOutcomeListener);
}
