package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.dialect.Clock;
import io.github.callpipe.internal.journal.marks.ProgressMarks;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Advances a checkpoint twice a second to the last row that the outputs contain, and prunes the journal up to that row.
 */
final class CheckpointAdvancer {
    /** Each advance waits for the disk twice. */
    static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(500);

    /** This interval is shorter than the heartbeat by which a run behind a pooler shows that it is alive. */
    private static final long INTERVAL_BEHIND_POOLER = TimeUnit.MILLISECONDS.toNanos(150);

    private final long interval;
    private final CheckpointRecord record;
    private final Journal journal;
    private final ReentrantLock advanceLock = new ReentrantLock();
    private volatile long lastAdvanceNanos;
    private final Clock clock;
    private volatile OutputTracker.@Nullable OutputPosition flushedPosition;
    private volatile long rowsOnRecord;

    CheckpointAdvancer(CheckpointRecord record, Journal journal, boolean pooled, Clock clock) {
        this.clock = clock;
        this.lastAdvanceNanos = clock.nanoTime();
        this.interval = pooled ? INTERVAL_BEHIND_POOLER : INTERVAL;
        this.record = record;
        this.journal = journal;
    }

    boolean isDue() {
        return clock.nanoTime() - lastAdvanceNanos > interval;
    }

    /** Sets the position with which the run's start is recorded. */
    void startAt(OutputTracker.OutputPosition place) {
        flushedPosition = place;
        rowsOnRecord = place.reach().rows();
    }

    boolean hasRecorded(ProgressMarks.WrittenProgress writtenProgress) {
        return rowsOnRecord == writtenProgress.rows();
    }

    /** Reports that the outputs are on disk up to this position. */
    void setFlushedPosition(OutputTracker.OutputPosition place) {
        flushedPosition = place;
    }

    /**
     * Advances the checkpoint, unless another connection is doing so at the moment.
     *
     * @param first the work that begins the transaction
     */
    void advance(JobConnection on, TransactionController.TransactionalWork<IOException> first)
            throws SQLException, IOException {
        if (!advanceLock.tryLock()) {
            return;
        }
        try {
            OutputTracker.OutputPosition place = requireNonNull(flushedPosition);
            List<Journal.PrunableEntries> passed =
                    journal.prunableThrough(place.reach().lastRow());
            on.transaction().runInOwnTransaction(false, () -> {
                first.run();
                journal.table()
                        .delete(
                                on,
                                passed.stream()
                                        .map(Journal.PrunableEntries::span)
                                        .toList());
                record.resolvePendingWrite(on.link());
                record.write(on.link(), place, false);
            });
            record.confirmPendingWrite();
            journal.markPruned(passed);
            rowsOnRecord = place.reach().rows();
        } finally {
            lastAdvanceNanos = clock.nanoTime();
            advanceLock.unlock();
        }
    }
}
