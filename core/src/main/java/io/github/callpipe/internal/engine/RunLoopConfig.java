package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a run loop needs to know about the work it carries out.
 *
 * @param mode the mode in which the loop starts
 * @param reconnectTimeout how long to try to replace a lost connection, or null to never reconnect
 * @param output the writer of the output, or null if the run has no output
 */
public record RunLoopConfig(
        TransactionRules rules,
        RowProgram program,
        RunMode mode,
        RejectLimit rejectLimit,
        Throttle throttle,
        @Nullable Duration reconnectTimeout,
        KnownOutcomes knownOutcomes,
        @Nullable SinkWriter output) {
    /** A pipe counts as silent after this time without a row. */
    private static final Duration SILENCE = Duration.ofMillis(500);

    public boolean isAwaitingColumns() {
        return output != null && output.columnWait().isUnderWay();
    }

    /** The program that feeds a pipe may be waiting for the output, so no rows are held back while the pipe is silent. */
    public void endColumnWaitIfSilent(RowQueue input) throws IOException, RunAbortedException {
        if (output != null && input.isPipe() && output.columnWait().hasRows() && !input.awaitNext(SILENCE)) {
            output.endColumnWait();
        }
    }
}
