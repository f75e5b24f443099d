package io.github.callpipe;

import io.github.callpipe.internal.run.Tally;

/** What a run committed. */
public final class Summary {
    private final Tally tally;

    Summary(Tally tally) {
        this.tally = tally;
    }

    /** Input rows that are done, rejects included. */
    public long rowsRead() {
        return tally.rowsRead();
    }

    public long rowsWritten() {
        return tally.rowsWritten();
    }

    public long rowsRejected() {
        return tally.rowsRejected();
    }

    public long roundTrips() {
        return tally.roundTrips();
    }

    public long commits() {
        return tally.commits();
    }

    @Override
    public String toString() {
        return tally.summary();
    }
}
