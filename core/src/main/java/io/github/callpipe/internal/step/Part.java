package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.loop.Trace;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A step that can be one part of a longer program, including a loop in the server. */
public interface Part extends RowProgram {
    /** Returns where each of the step's output fields comes from. */
    List<Origin> origins();

    default KnownArguments knownArguments() {
        return KnownArguments.NONE;
    }

    /** Returns the row that is passed on when the step does not run. */
    @Nullable
    Object[] passedOver(Input row);

    /**
     * Translates the step into the nodes of a server loop.
     *
     * @throws Obstacle if the step cannot be part of the loop
     */
    List<Node> inLoop(LoopBuilder loop);

    /** Returns the nodes that run the remaining nodes once for each row that the step returned. */
    default List<Node> forEachRow(LoopBuilder loop, List<Node> rest) {
        return rest;
    }

    /** Works like {@link #run} for one row, but takes the server's results from the trace. */
    void replay(Input row, Trace trace, Outcomes outcomes);
}
