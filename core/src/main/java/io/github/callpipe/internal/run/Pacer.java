package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.step.Input;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Decides how many rows go next. */
final class Pacer {
    /** Keeps locks short and progress moving. */
    private static final long BATCH_MILLIS = 250;

    private static final int FIRST = 32;
    private static final int MOST = 1000;
    private static final int GROWTH = 4;

    /** Calls that only read lock no rows and take no transaction ids, so more may go together while they are this quick. */
    private static final int MOST_READS = 10_000;

    private static final long READ_NANOS = TimeUnit.MILLISECONDS.toNanos(60);

    /** A batch may start its last call this late, as a share of the timeout, and so let a call overrun by as much. */
    private static final int TIMEOUT_SLACK = 10;

    private final Policy policy;
    private final boolean readsOnly;
    private Pace pace;
    private int size = FIRST;
    private long singlyThrough;
    private int setbacks;
    private long autoCommitRow;
    private long loneRow;
    final Contention contention = new Contention();

    Pacer(Policy policy, Pace pace, boolean readsOnly) {
        this.readsOnly = readsOnly;
        this.policy = policy;
        this.pace = pace;
    }

    Pace pace() {
        return pace;
    }

    void slowTo(Pace slower) {
        pace = slower;
    }

    /** Whether the row's step was found, as it ran, to need auto-commit. */
    boolean needsAutoCommit(Input row) {
        return row.number() == autoCommitRow;
    }

    void giveAutoCommit(Input row) {
        autoCommitRow = row.number();
    }

    int size(long nextRow, long rowsInTransaction) {
        if (pace != Pace.BATCHED || nextRow <= singlyThrough || nextRow == loneRow) {
            return 1;
        }
        long untilCommit = policy.commit().equals(Commit.AUTO)
                ? Long.MAX_VALUE
                : policy.commit().rows() - rowsInTransaction;
        return (int) Math.min(
                untilCommit, requireNonNullElse(policy.batch(), Math.min(size, contention.ceiling(System.nanoTime()))));
    }

    /** The row gets a batch of its own. */
    void isolate(Input row) {
        loneRow = row.number();
    }

    /** The last row that a batch may hold, which begins with this one. */
    long lastAllowed(long nextRow) {
        return nextRow < loneRow ? loneRow - 1 : Long.MAX_VALUE;
    }

    /** How long a batch may go on starting calls. */
    long millis() {
        long millis =
                policy.batch() == null ? BATCH_MILLIS : Duration.ofMinutes(30).toMillis();
        return policy.timeout() == null
                ? millis
                : Math.min(Math.min(millis, BATCH_MILLIS), policy.timeout().toMillis() / TIMEOUT_SLACK);
    }

    void went(int sent, int handled, long nanos) {
        if (sent > 1) {
            setbacks = 0;
            long quick =
                    readsOnly ? Math.min(Math.min(MOST_READS, 2L * sent), sent * READ_NANOS / Math.max(1, nanos)) : 0;
            size = (int) Math.min(Math.max(MOST, quick), handled < sent ? 2L * handled : (long) GROWTH * sent);
        }
    }

    /** These rows failed together, so they go singly. If that keeps happening, ever more of the next rows do too. */
    void setBack(long lastRow) {
        singlyThrough = Math.max(singlyThrough, lastRow + Math.min(MOST, (1L << (2 * setbacks)) - 1));
        setbacks = Math.min(setbacks + 1, 5);
        size = FIRST;
    }
}
