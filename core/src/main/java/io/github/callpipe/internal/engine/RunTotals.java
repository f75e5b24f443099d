package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.row.ScriptCounts;

/** The running totals of a job, which only its own thread changes. Only committed work counts as read, written or rejected. */
public final class RunTotals {
    public long rowsRead;
    public long rowsWritten;
    public long rowsRejected;
    public long rowsSkipped;

    /** By earlier runs under the same checkpoint. */
    public long rejectedEarlier;

    public long lastUpdateCount;
    public long roundTrips;
    public long commits;
    public long nanosInCalls;
    public long nanos;
    public ScriptCounts counts = ScriptCounts.NONE;

    /** Whether an earlier run's output stood in for this one's. */
    public boolean replayed;

    /** Whether the run takes up rejects, so that rows after {@link #committedThrough} may be done too. */
    public boolean isRetry;

    /** The last input row whose work is committed. */
    public long committedThrough;

    /** With several connections, the committed rows past that. */
    public RowSet later = RowSet.NONE;

    /** Takes in what another connection did at the same time. */
    public void add(RunTotals share) {
        rowsRead += share.rowsRead;
        rowsWritten += share.rowsWritten;
        rowsRejected += share.rowsRejected;
        commits += share.commits;
        counts = counts.plus(share.counts);
        nanosInCalls = Math.max(nanosInCalls, share.nanosInCalls);
        lastUpdateCount = share.committedThrough == committedThrough ? share.lastUpdateCount : lastUpdateCount;
    }

    /** So many rejects that connections have counted are not recorded after all. */
    public void forget(long rejects) {
        rowsRead -= rejects;
        rowsRejected -= rejects;
    }

    public long allRejected() {
        return rowsRejected + rejectedEarlier;
    }
}
