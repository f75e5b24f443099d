package io.github.callpipe.internal.run;

import io.github.callpipe.CallpipeException.Code;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.shared.Text;
import org.jspecify.annotations.Nullable;

/**
 * Says how a run ended.
 *
 * @param trouble why the run ended early, or null if every row was done
 */
public record Report(RunTotals totals, @Nullable Trouble trouble) {
    /**
     * Says why a run ended early.
     *
     * @param nextRow the row from which the same job can resume, or 0 if only inspecting the database can tell
     */
    public record Trouble(
            Code code, Text message, Text reason, @Nullable Throwable cause, long row, long nextRow) {}
}
