package io.github.callpipe.internal.engine;

import io.github.callpipe.Effects;
import io.github.callpipe.internal.engine.account.RowTally;
import io.github.callpipe.internal.engine.account.RunHistory;
import io.github.callpipe.internal.engine.account.Timeline;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.plan.row.ScriptCounts;
import org.jspecify.annotations.Nullable;

/**
 * Holds the running totals of a job, which only the job's own thread changes. Only committed work counts as read,
 * written or rejected.
 */
public final class RunTotals {
    /** This covers the whole job. The connections of a parallel run all report to the tally of the run's own totals. */
    public final RowTally tally = new RowTally();

    public final RunHistory history = new RunHistory();
    public final Timeline timeline = new Timeline();
    public boolean isDryRun;
    public @Nullable Effects effects;

    public long rowsRead;
    public long rowsWritten;
    public long rowsRejected;
    public long rowsSkipped;

    /** Counts the rows rejected by earlier runs under the same checkpoint. */
    public long rejectedEarlier;

    public long lastUpdateCount;
    public long roundTrips;
    public long commits;
    public long nanosInCalls;
    public long nanos;
    public ScriptCounts counts = ScriptCounts.NONE;

    /** Is true if the output of an earlier run was replayed in place of this run's output. */
    public boolean replayed;

    /** Is true if the run retries rejects, so that rows after {@link #committedThrough} may be done as well. */
    public boolean isRetry;

    /** Holds the number of the last input row whose work is committed. */
    public long committedThrough;

    /**
     * Holds the rows after {@link #committedThrough} that are also committed, which happens with several connections.
     */
    public RowNumberSet laterCommittedRows = RowNumberSet.NONE;

    /** Adds the totals of another connection that ran concurrently. */
    public void add(RunTotals share) {
        rowsRead += share.rowsRead;
        rowsWritten += share.rowsWritten;
        rowsRejected += share.rowsRejected;
        commits += share.commits;
        counts = counts.plus(share.counts);
        nanosInCalls = Math.max(nanosInCalls, share.nanosInCalls);
        lastUpdateCount = share.committedThrough == committedThrough ? share.lastUpdateCount : lastUpdateCount;
    }

    /** Subtracts rejects that the connections counted but that were not recorded after all. */
    public void subtractRejects(long rejects) {
        rowsRead -= rejects;
        rowsRejected -= rejects;
    }

    public long rejectedInAllRuns() {
        return rowsRejected + rejectedEarlier;
    }
}
