package io.github.callpipe;

import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.message.Words;
import java.time.Duration;
import java.util.Locale;

/** The totals of what a run committed. */
public final class Summary {
    private final RunTotals totals;

    Summary(RunTotals totals) {
        this.totals = totals;
    }

    /** Returns the number of input rows that are done, including rejected rows. */
    public long rowsRead() {
        return totals.rowsRead;
    }

    public long rowsWritten() {
        return totals.rowsWritten;
    }

    public long rowsRejected() {
        return totals.rowsRejected;
    }

    /** Returns the number of rows that earlier runs under the same checkpoint rejected. */
    public long rowsRejectedEarlier() {
        return totals.rejectedEarlier;
    }

    /** Returns the number of input rows that were skipped because their key was already recorded. */
    public long rowsSkipped() {
        return totals.rowsSkipped;
    }

    /** Returns whether nothing was run because an earlier run had the same idempotency key. */
    public boolean isReplay() {
        return totals.replayed;
    }

    public long roundTrips() {
        return totals.roundTrips;
    }

    public long commits() {
        return totals.commits;
    }

    /** Returns the last call's update count, or 0 if there is none. */
    public long lastUpdateCount() {
        return totals.lastUpdateCount;
    }

    public long scriptRowsRead() {
        return totals.counts.read();
    }

    public long scriptRowsInserted() {
        return totals.counts.inserted();
    }

    /** Returns the number of rows that scripts updated or deleted. */
    public long scriptRowsChanged() {
        return totals.counts.updated() + totals.counts.deleted();
    }

    public Duration duration() {
        return Duration.ofNanos(totals.nanos);
    }

    public Duration durationOfCalls() {
        return Duration.ofNanos(totals.nanosInCalls);
    }

    /** Returns the totals on one line. */
    @Override
    public String toString() {
        double seconds = totals.nanos / 1e9;
        return Words.count(rowsRead(), "row") + " read, " + String.format(Locale.ROOT, "%,d written", rowsWritten())
                + (rowsRejected() == 0 ? "" : String.format(Locale.ROOT, ", %,d rejected", rowsRejected()))
                + (rowsSkipped() == 0 ? "" : String.format(Locale.ROOT, ", %,d skipped", rowsSkipped()))
                + String.format(Locale.ROOT, " in %.2f s", seconds)
                + (rowsRead() < 100 ? "" : String.format(Locale.ROOT, " (%,.0f rows/s)", rowsRead() / seconds))
                + "; " + Words.count(roundTrips(), "round trip") + ", " + Words.count(commits(), "commit");
    }
}
