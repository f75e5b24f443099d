package io.github.callpipe.internal.execution;

import io.github.callpipe.CallpipeException.Code;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.message.MessageText;
import org.jspecify.annotations.Nullable;

/**
 * Says how a run ended.
 *
 * @param failure why the run ended early, or null if every row was done
 */
public record RunReport(RunTotals totals, @Nullable RunFailure failure) {
    /**
     * Says why a run ended early.
     *
     * @param nextRow the row from which the same job can resume, or 0 if only inspecting the database can tell
     */
    public record RunFailure(
            Code code,
            MessageText message,
            MessageText reason,
            @Nullable Throwable cause,
            long row,
            long nextRow) {}
}
