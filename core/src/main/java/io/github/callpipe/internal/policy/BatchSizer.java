package io.github.callpipe.internal.policy;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.Policy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Decides how many rows go next, from how the earlier batches went. Times are in nanoseconds. */
public final class BatchSizer {
    /** Keeps locks short and progress moving. */
    private static final long BATCH_MILLIS = 250;

    private static final long FILLED_NANOS = TimeUnit.MILLISECONDS.toNanos(BATCH_MILLIS * 9 / 10);

    private static final int FIRST = 32;
    private static final int MOST = Throughput.USUAL_SIZE;
    private static final int GROWTH = 4;

    /** So many batches after one with a failure stay at the usual size, as their calls may need a subtransaction each. */
    private static final int WARY_BATCHES = 8;

    /** A batch may start its last call this late, as a share of the timeout, and so let a call overrun by as much. */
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

    /** Whether the row's step was found, as it ran, to need auto-commit. */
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

    /** The row gets a batch of its own. */
    public void isolate(long row) {
        loneRow = row;
    }

    /** The last row at which a group may begin, in a batch that begins with this one. A commit is due after so many rows. */
    public long lastBeforeCommit(long nextRow, long rowsInTransaction) {
        long left = policy.commit().equals(Commit.AUTO)
                ? Long.MAX_VALUE
                : policy.commit().rows() - rowsInTransaction;
        return nextRow + Math.min(left, Long.MAX_VALUE - nextRow) - 1;
    }

    /** The last row that a batch may hold, which begins with this one. */
    public long lastAllowed(long nextRow) {
        return nextRow < loneRow ? loneRow - 1 : Long.MAX_VALUE;
    }

    /** How long a batch may go on starting calls. */
    public long millis() {
        long millis =
                policy.batch() == null ? BATCH_MILLIS : Duration.ofMinutes(30).toMillis();
        return policy.timeout() == null
                ? millis
                : Math.min(Math.min(millis, BATCH_MILLIS), policy.timeout().toMillis() / TIMEOUT_SLACK);
    }

    /**
     * @param handled how many of its rows the batch got to
     * @param failed whether any of those failed
     * @param nanos the time of the batch and of its commit
     */
    public void went(int sent, int handled, boolean failed, long nanos) {

        if (sent == 1) {
            return;
        }
        setbacks = 0;
        if (mode.separatesRows() && handled == sent && !failed) {
            // No lock outlasts its row, so a batch need only fit its time.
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

    /** The rows with these numbers were undone together, and no row is known to be at fault. */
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

    /** If this keeps happening, ever more of the next rows go singly too. */
    public void goSinglyThrough(long lastRow) {
        singlyThrough = Math.max(singlyThrough, lastRow + Math.min(MOST, (1L << (2 * setbacks)) - 1));
        setbacks = Math.min(setbacks + 1, 5);
        size = FIRST;
        grown = false;
    }
}
