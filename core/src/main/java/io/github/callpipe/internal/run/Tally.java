package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.step.Counts;
import java.util.Locale;

/** The running totals of a job. Only committed work counts as read, written or rejected. */
public final class Tally {
    long rowsRead;
    long rowsWritten;
    long rowsRejected;
    long rejectedEarlier;
    long iterations;
    long lastUpdateCount;
    long roundTrips;
    long commits;
    long nanosInCalls;
    long nanos;
    Counts counts = Counts.NONE;

    /** The last input row whose work is committed. */
    long committedThrough;

    /** Under --parallel, the committed rows past that. */
    RowSet later = RowSet.NONE;

    Tally() {}

    /** Takes in what another connection did at the same time. Which rows it wrote is not its to know. */
    void add(Tally lane) {
        rowsRead += lane.rowsRead;
        rowsRejected += lane.rowsRejected;
        iterations += lane.iterations;
        commits += lane.commits;
        counts = counts.plus(lane.counts);
        nanosInCalls = Math.max(nanosInCalls, lane.nanosInCalls);
        lastUpdateCount = lane.committedThrough == committedThrough ? lane.lastUpdateCount : lastUpdateCount;
    }

    /** So many rejects that connections have counted are not recorded after all. */
    void forget(long rejects) {
        rowsRead -= rejects;
        rowsRejected -= rejects;
    }

    public long rowsRead() {
        return rowsRead;
    }

    public long rowsWritten() {
        return rowsWritten;
    }

    public long rowsRejected() {
        return rowsRejected;
    }

    /** With those of earlier runs under the same checkpoint. */
    public long allRejected() {
        return rowsRejected + rejectedEarlier;
    }

    public long iterations() {
        return iterations;
    }

    public long lastUpdateCount() {
        return lastUpdateCount;
    }

    public long roundTrips() {
        return roundTrips;
    }

    public long commits() {
        return commits;
    }

    public long nanosInCalls() {
        return nanosInCalls;
    }

    /** Of all scripts. */
    public Counts counts() {
        return counts;
    }

    public long nanos() {
        return nanos;
    }

    /** The totals in one line. */
    public String summary() {
        double seconds = nanos / 1e9;
        return Words.count(rowsRead, "row") + " read, " + String.format(Locale.ROOT, "%,d written", rowsWritten)
                + (rowsRejected == 0 ? "" : String.format(Locale.ROOT, ", %,d rejected", rowsRejected))
                + String.format(Locale.ROOT, " in %.2f s", seconds)
                + (rowsRead < 100 ? "" : String.format(Locale.ROOT, " (%,.0f rows/s)", rowsRead / seconds))
                + "; " + Words.count(roundTrips, "round trip") + ", " + Words.count(commits, "commit");
    }

    public long committedThrough() {
        return committedThrough;
    }
}
