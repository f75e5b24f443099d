package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.row.Input;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Limits how many rows may become rejects. */
public final class RejectLimit {
    private final long most;

    /**
     * Holds the rows that count against a limit which several connections share. Is null otherwise, since a single
     * connection can simply count.
     */
    private final @Nullable Set<Long> shared;

    /**
     * Creates the limit for a run.
     *
     * @param earlier the number of rejects from earlier runs that the connections do not count themselves
     */
    public RejectLimit(RunRules rules, boolean severalConnections, long earlier) {
        Long bound = rules.policy().maxRejects();
        this.most = rules.hasRejects() ? requireNonNullElse(bound, Long.MAX_VALUE) - earlier : 0;
        this.shared = severalConnections && bound != null ? new HashSet<>() : null;
    }

    /** Returns how many failed rows a batch may skip without consulting this limit again. */
    long inBatch(long used) {
        return shared == null ? Math.max(0, most - used) : 0;
    }

    /** Returns whether the row fits under the limit. Every row of a group counts. */
    boolean hasRoom(long used, Input row) {
        return used + row.size() <= most;
    }

    /** Reserves a slot for the row, and returns false if none is left. A row that is replayed keeps its slot. */
    synchronized boolean claim(Input row) {
        return shared == null
                || shared.contains(row.number())
                || (hasRoom(shared.size(), row)
                        && shared.addAll(row.lines().stream().map(Input::number).toList()));
    }
}
