package io.github.callpipe.internal.policy;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.Policy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Chooses the size of the next batch from how the earlier batches went. Times are in nanoseconds. */
public final class BatchSizer {
    /** This time limit keeps locks short and lets progress advance regularly. */
    private static final long BATCH_MILLIS = 250;

    private static final long FILLED_NANOS = TimeUnit.MILLISECONDS.toNanos(BATCH_MILLIS * 9 / 10);

    private static final int FIRST = 32;
    private static final int MOST = Throughput.USUAL_SIZE;
    private static final int GROWTH = 4;

    /**
     * After a batch with a failure, this many batches stay within the default size, because each of their calls may
     * need a subtransaction.
     */
    private static final int WARY_BATCHES = 8;

    /**
     * A batch may start its last call as late as the timeout divided by this number, and so may let a call overrun the
     * timeout by that much.
     */
    private static final int TIMEOUT_SLACK = 10;

    private final Policy policy;
    private final Throughput throughput = new Throughput();
    private final Contention contention = new Contention();
    private RunMode mode;
    private int size = FIRST;
    private long singlyThrough;
    private boolean grown;
    private int wary;
    private int setbacks;

    private long autoCommitRow;
    private long loneRow;

    public BatchSizer(Policy policy, RunMode mode) {
        this.policy = policy;
        this.mode = mode;
    }

    public Contention contention() {
        return contention;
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

    public void giveAutoCommit(long row) {
        autoCommitRow = row;
    }

    public int size(long nextRow, long rowsInTransaction, long now) {
        if (!mode.isBatched() || nextRow <= singlyThrough || nextRow == loneRow) {
            return 1;
        }
        long untilCommit = policy.commit().equals(Commit.AUTO)
                ? Long.MAX_VALUE
                : policy.commit().rows() - rowsInTransaction;
        return (int) Math.min(untilCommit, requireNonNullElse(policy.batch(), Math.min(size, contention.ceiling(now))));
    }

    /** Makes the row run in a batch of its own. */
    public void isolate(long row) {
        loneRow = row;
    }

    /**
     * Returns the last row at which a group may begin in a batch that starts at the given row, before the next commit
     * is due.
     */
    public long lastBeforeCommit(long nextRow, long rowsInTransaction) {
        long left = policy.commit().equals(Commit.AUTO)
                ? Long.MAX_VALUE
                : policy.commit().rows() - rowsInTransaction;
        return nextRow + Math.min(left, Long.MAX_VALUE - nextRow) - 1;
    }

    /** Returns the last row that a batch starting at the given row may include. */
    public long lastAllowed(long nextRow) {
        return nextRow < loneRow ? loneRow - 1 : Long.MAX_VALUE;
    }

    /** Returns how long a batch may keep starting new calls. */
    public long millis() {
        long millis =
                policy.batch() == null ? BATCH_MILLIS : Duration.ofMinutes(30).toMillis();
        return policy.timeout() == null
                ? millis
                : Math.min(Math.min(millis, BATCH_MILLIS), policy.timeout().toMillis() / TIMEOUT_SLACK);
    }

    /**
     * Adjusts the size after a batch.
     *
     * @param handled how many rows of the batch were reached
     * @param failed whether any of those rows failed
     * @param nanos the duration of the batch and its commit
     */
    public void went(int sent, int handled, boolean failed, long nanos) {

        if (sent == 1) {
            return;
        }
        setbacks = 0;
        if (mode.separatesRows() && handled == sent && !failed) {
            // No lock outlasts its row, so the batch only needs to fit its time limit.
            size = (int) Math.max(
                    2,
                    Math.min(
                            Math.min((long) GROWTH * sent, Throughput.LARGEST_SIZE),
                            sent * FILLED_NANOS / Math.max(1, nanos)));
            return;
        }
        wary = failed ? WARY_BATCHES : Math.max(0, wary - 1);
        grown = handled == sent && (grown || sent >= MOST);
        long next = handled < sent ? 2L * handled : grown ? throughput.after(sent, nanos) : (long) GROWTH * sent;
        size = (int) (grown && wary == 0 ? next : Math.min(MOST, next));
    }

    /** Adjusts the sizes after these rows were rolled back together, with no row known to be at fault. */
    public void wasUndone(List<Long> rows, BatchOutcome.@Nullable Doubt doubt) {
        if (doubt == null) {
            goSinglyThrough(rows.get(rows.size() - 1));
        } else if (doubt.reason() == Unconfirmed.Reason.DIVERGED && doubt.index() == 0) {
            goSinglyThrough(rows.get(0));
        } else if (doubt.reason() != Unconfirmed.Reason.SHORTCUT) {
            isolate(rows.get(doubt.index()));
            if (doubt.reason() == Unconfirmed.Reason.DIVERGED) {
                size = Math.min(size, 2 * doubt.index());
                grown = false;
            }
        }
    }

    /**
     * Sends rows one at a time up to the given row. If this keeps happening, more and more of the following rows are
     * sent singly too.
     */
    public void goSinglyThrough(long lastRow) {
        singlyThrough = Math.max(singlyThrough, lastRow + Math.min(MOST, (1L << (2 * setbacks)) - 1));
        setbacks = Math.min(setbacks + 1, 5);
        size = FIRST;
        grown = false;
    }
}
