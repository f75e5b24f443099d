package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.row.Input;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How many rows may become rejects. */
public final class RejectLimit {
    private final long most;

    /** The rows that have a place, where several connections share a bound; else null, as one connection can simply count. */
    private final @Nullable Set<Long> shared;

    /** @param earlier how many rejects of earlier runs the connections do not count themselves */
    public RejectLimit(RunRules rules, boolean severalConnections, long earlier) {
        Long bound = rules.policy().maxRejects();
        this.most = rules.hasRejects() ? requireNonNullElse(bound, Long.MAX_VALUE) - earlier : 0;
        this.shared = severalConnections && bound != null ? new HashSet<>() : null;
    }

    /** How many failures a batch may pass over without asking. */
    long inBatch(long used) {
        return shared == null ? Math.max(0, most - used) : 0;
    }

    /** A group needs room for all its rows. */
    boolean hasRoom(long used, Input row) {
        return used + row.size() <= most;
    }

    /** Whether the row gets a place. A row that is replayed keeps its own. */
    synchronized boolean claim(Input row) {
        return shared == null
                || shared.contains(row.number())
                || (hasRoom(shared.size(), row)
                        && shared.addAll(row.lines().stream().map(Input::number).toList()));
    }
}
