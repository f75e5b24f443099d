package io.github.callpipe.internal.journal;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.engine.RunTotals;
import org.jspecify.annotations.Nullable;

/** The exit codes with which a run's record says how the run ended. */
public final class ExitCodes {
    public static final int DONE = 0;
    static final int FAILED = 1;
    static final int REFUSED = 2;
    public static final int REJECTS = 3;
    public static final int STOPPED = 130;

    private ExitCodes() {}

    public static int of(RunTotals totals, CallpipeException.@Nullable Code trouble, boolean refused) {
        if (trouble == null) {
            return totals.rejectedInAllRuns() > 0 ? REJECTS : DONE;
        }
        return refused ? REFUSED : trouble == CallpipeException.Code.STOPPED ? STOPPED : FAILED;
    }
}
