package io.github.callpipe;

import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.message.Words;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What a run committed. The row counts are those of this run alone, and {@link #account} covers the whole job. */
public final class Summary {
    /** How many rows the run had sent at some time after its start. */
    public record ProgressPoint(Duration elapsed, long rows) {}

    private final RunTotals totals;

    Summary(RunTotals totals) {
        this.totals = totals;
    }

    /** Returns what has become of each input row, in this run and in the runs that it resumes or retries. */
    public Account account() {
        return totals.tally.snapshot().toAccount();
    }

    /** Returns what a dry run would change. The result is empty for a real run, and if the database cannot tell. */
    public Optional<Effects> effects() {
        return Optional.ofNullable(totals.effects);
    }

    /** Returns the runs of the job, oldest first, ending with this run. It is empty unless {@link #hasStarted}. */
    public List<Checkpoints.PastRun> runs() {
        return totals.history.all();
    }

    /** Returns up to 200 points, from which the run's rate over time follows. */
    public List<ProgressPoint> progress() {
        return totals.timeline.points();
    }

    /** Returns false if the run was refused, or failed before it had a connection and a plan. */
    public boolean hasStarted() {
        return totals.history.hasStarted();
    }

    public boolean isDryRun() {
        return totals.isDryRun;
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
