package io.github.callpipe.internal.engine.policy;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.UnconfirmedBatchException;
import io.github.callpipe.internal.job.CommitAndFailureSettings;
import io.github.callpipe.internal.job.CommitInterval;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Chooses the size of the next batch from how the earlier batches went. Times are in nanoseconds. */
public final class BatchSizer {
    /** This time limit keeps locks short and lets progress advance regularly. */
    private static final long MAX_BATCH_MILLIS = 250;

    private static final long TARGET_BATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(MAX_BATCH_MILLIS * 9 / 10);

    private static final int INITIAL_SIZE = 32;
    private static final int DEFAULT_MAX_SIZE = ThroughputTuner.DEFAULT_SIZE;
    private static final int GROWTH_FACTOR = 4;

    /**
     * After a batch with a failure, this many batches stay within the default size, because each of their calls may
     * need a subtransaction.
     */
    private static final int CAPPED_BATCHES_AFTER_FAILURE = 8;

    /**
     * A batch may start its last call as late as the timeout divided by this number, and so may let a call overrun the
     * timeout by that much.
     */
    private static final int TIMEOUT_SLACK_DIVISOR = 10;

    private final CommitAndFailureSettings commitAndFailureSettings;
    private final ThroughputTuner throughputTuner = new ThroughputTuner();
    private final ContentionLimiter contentionLimiter = new ContentionLimiter();
    private RunMode mode;
    private int size = INITIAL_SIZE;
    private long singlyThrough;
    private boolean hasReachedDefaultSize;
    private int cappedBatchesLeft;
    private int consecutiveFallbacks;

    private long autoCommitRow;
    private long isolatedRow;
    private long boundaryRow;

    public BatchSizer(CommitAndFailureSettings commitAndFailureSettings, RunMode mode) {
        this.commitAndFailureSettings = commitAndFailureSettings;
        this.mode = mode;
    }

    public ContentionLimiter contention() {
        return contentionLimiter;
    }

    public RunMode mode() {
        return mode;
    }

    public void switchTo(RunMode next) {
        mode = next;
    }

    /** Returns whether the row's step turned out at run time to need auto-commit. */
    public boolean needsAutoCommit(long row) {
        return row == autoCommitRow;
    }

    public void useAutoCommitFor(long row) {
        autoCommitRow = row;
    }

    public int nextSize(long nextRow, long rowsInTransaction, long now) {
        if (!mode.isBatched() || nextRow <= singlyThrough || nextRow == isolatedRow) {
            return 1;
        }
        long untilCommit = commitAndFailureSettings.commit().equals(CommitInterval.AUTO)
                ? Long.MAX_VALUE
                : commitAndFailureSettings.commit().rows() - rowsInTransaction;
        return (int) Math.min(
                untilCommit,
                requireNonNullElse(
                        commitAndFailureSettings.batch(), Math.min(size, contentionLimiter.maxBatchSize(now))));
    }

    /** Makes the row run in a batch of its own. */
    public void isolate(long row) {
        isolatedRow = row;
    }

    /**
     * Returns the last row at which a group may begin in a batch that starts at the given row, before the next commit
     * is due.
     */
    public long lastRowBeforeCommit(long nextRow, long rowsInTransaction) {
        long left = commitAndFailureSettings.commit().equals(CommitInterval.AUTO)
                ? Long.MAX_VALUE
                : commitAndFailureSettings.commit().rows() - rowsInTransaction;
        return nextRow + Math.min(left, Long.MAX_VALUE - nextRow) - 1;
    }

    /** Keeps the rows up to this one out of the batches of later rows. */
    public void endBatchAt(long row) {
        boundaryRow = row;
    }

    /** Returns the last row that a batch starting at the given row may include. */
    public long lastAllowedRow(long nextRow) {
        return Math.min(
                nextRow < isolatedRow ? isolatedRow - 1 : Long.MAX_VALUE,
                nextRow <= boundaryRow ? boundaryRow : Long.MAX_VALUE);
    }

    /** Returns how long a batch may keep starting new calls. */
    public long timeLimitMillis() {
        long millis = commitAndFailureSettings.batch() == null
                ? MAX_BATCH_MILLIS
                : Duration.ofMinutes(30).toMillis();
        return commitAndFailureSettings.timeout() == null
                ? millis
                : Math.min(
                        Math.min(millis, MAX_BATCH_MILLIS),
                        commitAndFailureSettings.timeout().toMillis() / TIMEOUT_SLACK_DIVISOR);
    }

    /**
     * Adjusts the size after a batch.
     *
     * @param handled how many rows of the batch were reached
     * @param failed whether any of those rows failed
     * @param nanos the duration of the batch and its commit
     */
    public void recordBatch(int sent, int handled, boolean failed, long nanos) {

        if (sent == 1) {
            return;
        }
        consecutiveFallbacks = 0;
        if (mode.hasTransactionPerRow() && handled == sent && !failed) {
            // No lock outlasts its row, so the batch only needs to fit its time limit.
            size = (int) Math.max(
                    2,
                    Math.min(
                            Math.min((long) GROWTH_FACTOR * sent, ThroughputTuner.LARGEST_SIZE),
                            sent * TARGET_BATCH_NANOS / Math.max(1, nanos)));
            return;
        }
        cappedBatchesLeft = failed ? CAPPED_BATCHES_AFTER_FAILURE : Math.max(0, cappedBatchesLeft - 1);
        hasReachedDefaultSize = handled == sent && (hasReachedDefaultSize || sent >= DEFAULT_MAX_SIZE);
        long next = handled < sent
                ? 2L * handled
                : hasReachedDefaultSize ? throughputTuner.nextSizeAfter(sent, nanos) : (long) GROWTH_FACTOR * sent;
        size = (int) (hasReachedDefaultSize && cappedBatchesLeft == 0 ? next : Math.min(DEFAULT_MAX_SIZE, next));
    }

    /** Adjusts the sizes after these rows were rolled back together, with no row known to be at fault. */
    public void recordRollback(List<Long> rows, BatchOutcome.@Nullable UnconfirmedRow unconfirmedRow) {
        if (unconfirmedRow == null) {
            sendSinglyThrough(rows.get(rows.size() - 1));
        } else if (unconfirmedRow.reason() == UnconfirmedBatchException.UnconfirmedReason.DIVERGED
                && unconfirmedRow.index() == 0) {
            sendSinglyThrough(rows.get(0));
        } else if (unconfirmedRow.reason() != UnconfirmedBatchException.UnconfirmedReason.SHORTCUT) {
            isolate(rows.get(unconfirmedRow.index()));
            if (unconfirmedRow.reason() == UnconfirmedBatchException.UnconfirmedReason.DIVERGED) {
                size = Math.min(size, 2 * unconfirmedRow.index());
                hasReachedDefaultSize = false;
            }
        }
    }

    /**
     * Sends rows one at a time up to the given row. If this keeps happening, more and more of the following rows are
     * sent singly too.
     */
    public void sendSinglyThrough(long lastRow) {
        singlyThrough =
                Math.max(singlyThrough, lastRow + Math.min(DEFAULT_MAX_SIZE, (1L << (2 * consecutiveFallbacks)) - 1));
        consecutiveFallbacks = Math.min(consecutiveFallbacks + 1, 5);
        size = INITIAL_SIZE;
        hasReachedDefaultSize = false;
    }
}
