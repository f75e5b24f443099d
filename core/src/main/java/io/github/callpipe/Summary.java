package io.github.callpipe;

import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.shared.Words;
import java.time.Duration;
import java.util.Locale;

/** What a run committed. */
public final class Summary {
    private final RunTotals totals;

    Summary(RunTotals totals) {
        this.totals = totals;
    }

    /** Input rows that are done, rejects included. */
    public long rowsRead() {
        return totals.rowsRead;
    }

    public long rowsWritten() {
        return totals.rowsWritten;
    }

    public long rowsRejected() {
        return totals.rowsRejected;
    }

    /** The rejects of earlier runs under the same checkpoint. */
    public long rowsRejectedEarlier() {
        return totals.rejectedEarlier;
    }

    /** Input rows that were passed over, because their key was recorded. */
    public long rowsSkipped() {
        return totals.rowsSkipped;
    }

    /** Whether nothing was run, because the idempotency key was that of an earlier run. */
    public boolean isReplay() {
        return totals.replayed;
    }

    public long roundTrips() {
        return totals.roundTrips;
    }

    public long commits() {
        return totals.commits;
    }

    /** The last call's update count, else 0. */
    public long lastUpdateCount() {
        return totals.lastUpdateCount;
    }

    public long scriptRowsRead() {
        return totals.counts.read();
    }

    public long scriptRowsInserted() {
        return totals.counts.inserted();
    }

    /** The rows that scripts updated or deleted. */
    public long scriptRowsChanged() {
        return totals.counts.updated() + totals.counts.deleted();
    }

    public Duration duration() {
        return Duration.ofNanos(totals.nanos);
    }

    public Duration durationOfCalls() {
        return Duration.ofNanos(totals.nanosInCalls);
    }

    /** The totals in one line. */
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
