package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.shared.Clock;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.progress.marks.Marks;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Advances a checkpoint twice a second to the last row that the outputs contain, and prunes the journal up to that row.
 */
final class CheckpointFollower {
    /** Each advance waits for the disk twice. */
    static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(500);

    /** This interval is shorter than the heartbeat by which a run behind a pooler shows that it is alive. */
    private static final long INTERVAL_BEHIND_POOLER = TimeUnit.MILLISECONDS.toNanos(150);

    private final long interval;
    private final CheckpointRecord record;
    private final Journal journal;
    private final ReentrantLock moving = new ReentrantLock();
    private volatile long movedAt;
private final Clock clock;
private volatile OutputTracker.@Nullable Place reached;
    private volatile long rowsOnRecord;

    CheckpointFollower(CheckpointRecord record, Journal journal, boolean pooled, Clock clock) {
this.clock = clock;
this.movedAt = clock.nanoTime();
        this.interval = pooled ? INTERVAL_BEHIND_POOLER : INTERVAL;
        this.record = record;
        this.journal = journal;
    }

    boolean isDue() {
        return clock.nanoTime() - movedAt > interval;
    }

    /** Sets the position with which the run's start is recorded. */
    void startAt(OutputTracker.Place place) {
        reached = place;
        rowsOnRecord = place.reach().rows();
    }

    boolean hasRecorded(Marks.Reach reach) {
        return rowsOnRecord == reach.rows();
    }

    /** Reports that the outputs are on disk up to this position. */
    void reach(OutputTracker.Place place) {
        reached = place;
    }

    /**
     * Advances the checkpoint, unless another connection is doing so at the moment.
     *
     * @param first the work that begins the transaction
     */
    void move(JobConnection on, Transaction.Work<IOException> first) throws SQLException, IOException {
        if (!moving.tryLock()) {
            return;
        }
        try {
            OutputTracker.Place place = requireNonNull(reached);
            List<Journal.Prunable> passed = journal.passed(place.reach().lastRow());
            on.transaction().alone(false, () -> {
                first.run();
                journal.table()
                        .delete(
                                on.link(),
                                passed.stream().map(Journal.Prunable::span).toList());
                record.settle(on.link());
                record.write(on.link(), place, false);
            });
            record.adopt();
            journal.wasPruned(passed);
            rowsOnRecord = place.reach().rows();
        } finally {
            movedAt = clock.nanoTime();
            moving.unlock();
        }
    }
}
