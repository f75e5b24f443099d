package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.policy.Contention;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;

/**
 * Detects deadlocks in which another connection was the victim. Without this check, a run that wins every deadlock
 * would never shrink its batches.
 */
final class DeadlockWatch {
    private static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(200);

    private final Link link;
    private final Transactions rules;
    private final Contention contention;
    private boolean asked;
    private long count;

    /** Starts at the current time, so that a short run ends before the first poll. */
    private long askedAt;

    /**
     * The longest batch duration is kept for the last two polling intervals, because a server may count a deadlock
     * slightly late.
     */
    private long longest;

    private long longestBefore;
    private int largest;

    DeadlockWatch(Link link, Transactions rules, Contention contention) {
        this.link = link;
this.askedAt = link.clock().nanoTime();
        this.rules = rules;
        this.contention = contention;
    }

    void went(int calls, long nanos) {
        if (calls > 1) {
            largest = calls;
            longest = Math.max(longest, nanos);
        }
    }

    /** Reads the server's deadlock count if a poll is due. Call this at the start of a batch's transaction. */
    void look() throws SQLException {
        long now = link.clock().nanoTime();
        if (largest == 0 || count < 0 || now - askedAt < INTERVAL) {
            return;
        }
        long before = count;
        count = rules.deadlocks(link);
        if (asked && count > before && Math.max(longest, longestBefore) > 0) {
            contention.deadlocked(largest, Math.max(longest, longestBefore), now);
        }
        asked = true;
        askedAt = now;
        longestBefore = longest;
        longest = 0;
    }
}
