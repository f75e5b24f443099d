package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.job.MaxRejects;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Limits how many rows may become rejects. */
public final class RejectLimit {
    private final long maxRejects;

    /**
     * Holds the rows that count against a limit which several connections share. Is null otherwise, since a single
     * connection can simply count.
     */
    private final @Nullable Set<Long> reservedRows;

    private RejectLimit(long maxRejects, @Nullable Set<Long> reservedRows) {
        this.maxRejects = maxRejects;
        this.reservedRows = reservedRows;
    }

    /**
     * Creates the limit for a run on one connection.
     *
     * @param rows the number of rows that a percentage refers to
     */
    public static RejectLimit of(TransactionRules rules, long rows) {
        MaxRejects bound = rules.policy().maxRejects();
        return new RejectLimit(!rules.hasRejects() ? 0 : bound == null ? Long.MAX_VALUE : bound.allowedOf(rows), null);
    }

    /**
     * Returns the same limit for several connections to share.
     *
     * @param earlier the number of rejects from earlier runs, which the connections do not count themselves
     */
    public RejectLimit shared(long earlier) {
        return maxRejects == 0 || maxRejects == Long.MAX_VALUE
                ? this
                : new RejectLimit(maxRejects - earlier, new HashSet<>());
    }

    /** Returns how many failed rows a batch may skip without consulting this limit again. */
    long allowedInBatch(long used) {
        return reservedRows == null ? Math.max(0, maxRejects - used) : 0;
    }

    /** Returns whether the row fits under the limit. Every row of a group counts. */
    boolean hasRoom(long used, WorkRow row) {
        return used + row.size() <= maxRejects;
    }

    /** Reserves a slot for the row, and returns false if none is left. A row that is replayed keeps its slot. */
    synchronized boolean tryReserve(WorkRow row) {
        return reservedRows == null
                || reservedRows.contains(row.number())
                || (hasRoom(reservedRows.size(), row)
                        && reservedRows.addAll(
                                row.memberRows().stream().map(WorkRow::number).toList()));
    }
}
